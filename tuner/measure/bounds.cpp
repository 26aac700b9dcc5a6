// The error bounds, which docs/measuring.md states.
#include <algorithm>

#include "tuner/measure/equation_checks.h"

namespace gemmsmith::measure {
namespace {

/// The FP8 units of Hopper and Ada cut each product, and the running sum before and after each 16 or 32
/// products, 13 bits below the largest of them (MMA-Sim).
double of_fp8_units(int64_t terms) { return (static_cast<double>(terms) * 9 / 8 + 16) * 0x1p-13; }

double of_products(const Equation& equation, Compute compute, bool on_gpu) {
  constexpr double kTf32Roundoff = 0x1p-11;
  if (compute == Compute::tf32) return (2 + kTf32Roundoff) * kTf32Roundoff;
  if (compute == Compute::fast) return of_fp8_units(equation.depth());
  if (!is_fp8(equation.input_type) || !on_gpu) return 0;
  return of_fp8_units(std::min<int64_t>(equation.depth(), kScaleChunk));
}

double of_activation(Activation activation, bool coarse) {
  if (activation == Activation::none || activation == Activation::relu) return 0;
  return coarse ? 0x1p-10 : 0x1p-20;
}

}  // namespace

Bounds bounds_for(const Equation& equation, const Leeway& leeway, bool on_gpu) {
  const Type type = equation.type;
  const int64_t roundings = 16 + (is_integer(equation.input_type) ? 0 : equation.depth());
  return {.sums = static_cast<double>(roundings) * roundoff_of(accumulator_of(type)),
          .products = of_products(equation, leeway.compute, on_gpu),
          .activation = of_activation(equation.activation, leeway.coarse_activation),
          .roundoff = is_narrow(type) ? roundoff_of(type) : 0,
          .underflow = type == Type::f16 ? 0x1p-25 : 0};  // Half of the least subnormal.
}

}  // namespace gemmsmith::measure
