#include "tuner/measure/floor.h"

#include <algorithm>

#include "codegen/architecture.h"

namespace gemmsmith {
namespace {

double multiply_adds_per_cycle(Type type, Math math, const Architecture::Rates& rates) {
  constexpr double kProductsOfPieces = 3;
  if (size_of(type) == 2) return std::max(rates.matrix_f16, rates.fma_f32);
  if (!can_split(type)) return std::max(rates.matrix_f64, rates.fma_f64);
  const double split = math == Math::split ? rates.matrix_f16 / kProductsOfPieces : 0;
  return std::max({rates.fma_f32, rates.matrix_f32, split});
}

}  // namespace

double floor_us(const Problem& problem, Math math, const DeviceInfo& device) {
  const double launch_us = device.platform == Platform::cpu ? 0 : 2;
  const double per_cycle = 2 * multiply_adds_per_cycle(problem.type, math, architecture(device.arch).rates);
  const double arithmetic_ns = flops(problem) / (per_cycle * device.units * device.clock_ghz);
  return launch_us + std::max(arithmetic_ns, least_bytes(problem) / device.memory_gb_per_s) / 1000;
}

}  // namespace gemmsmith
