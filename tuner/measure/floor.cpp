#include "tuner/measure/floor.h"

#include <algorithm>

#include "codegen/architecture.h"

namespace gemmsmith {
namespace {

double multiply_adds_per_cycle(Type type, Math math, const Architecture::Rates& rates) {
  constexpr double kProductsOfPieces = 3;
  if (is_half(type)) return std::max(rates.matrix_f16, rates.fma_f32);
  if (real_of(type) == Type::f64) return std::max(rates.matrix_f64, rates.fma_f64);
  const double split = math == Math::split ? rates.matrix_f16 / kProductsOfPieces : 0;
  return std::max({rates.fma_f32, rates.matrix_f32, split});
}

}  // namespace

double peak_flops(Type type, Math math, const DeviceInfo& device) {
  const double per_cycle = 2 * multiply_adds_per_cycle(type, math, architecture(device.arch).rates);
  return per_cycle * device.units * device.clock_ghz * 1e9;
}

double floor_us(const Problem& problem, Math math, const DeviceInfo& device) {
  const double launch_us = device.platform == Platform::cpu ? 0 : 2;
  const double arithmetic = flops(problem) / peak_flops(problem.type, math, device);
  const double traffic = least_bytes(problem) / (device.memory_gb_per_s * 1e9);
  return launch_us + std::max(arithmetic, traffic) * 1e6;
}

}  // namespace gemmsmith
