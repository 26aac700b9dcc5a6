#include "tuner/measure/floor.h"

#include <algorithm>

#include "codegen/architecture.h"
#include "runtime/plans/mirror.h"
#include "runtime/plans/panels.h"
#include "tuner/measure/groups.h"

namespace gemmsmith {
namespace {

double multiply_adds_per_cycle(Type type, Math math, Compute compute, const Architecture& arch) {
  const Architecture::Rates& rates = arch.rates;
  constexpr double kProductsOfPieces = 3;
  // No matrix unit more than doubles its rate for 8 bits. TF32 may run as one FP16 piece.
  if (size_of(type) == 1) return std::max(2 * rates.matrix_f16, rates.fma_f32);
  if (is_half(type) || compute == Compute::tf32) return std::max(rates.matrix_f16, rates.fma_f32);
  if (real_of(type) == Type::f64) {
    // A complex multiply-add counts as four.
    const double products = planes_of(type) / (is_complex(type) ? 4.0 : 1.0);
    return std::max({rates.matrix_f64, rates.fma_f64,
                     math == Math::emulate && arch.is_hopper() ? 2 * rates.matrix_f16 / products : 0});
  }
  const double split = math != Math::ieee ? rates.matrix_f16 / kProductsOfPieces : 0;
  return std::max({rates.fma_f32, rates.matrix_f32, split});
}

/// Their matrices are never read.
Problem without_empty_groups(Problem problem) {
  problem.groups = std::ssize(measure::groups_with_columns(measure::usual_group_ends(problem)));
  return problem;
}

}  // namespace

double peak_flops(Type type, Math math, const DeviceInfo& device, Compute compute) {
  const double per_cycle = 2 * multiply_adds_per_cycle(type, math, compute, architecture(device.arch));
  return per_cycle * device.units * device.clock_ghz * 1e9;
}

double floor_us(const Problem& problem, Math math, const DeviceInfo& device) {
  const double launch_us = device.platform == Platform::cpu ? 0 : 2;
  const double least_flops = flops(can_mirror(problem) ? lower_triangle_of(problem) : problem);
  const double arithmetic = least_flops / peak_flops(problem.type, math, device, problem.compute);
  const double traffic = least_bytes(without_empty_groups(problem)) / (device.memory_gb_per_s * 1e9);
  return launch_us + std::max(arithmetic, traffic) * 1e6;
}

}  // namespace gemmsmith
