// How the matrix unit of CDNA 3 sums products of FP8, 16 bits and XF32, after the model that Microsoft's
// MMA-Sim fitted to an MI300X. None is published for CDNA 4, which is taken to do the same.
#pragma once

#include <span>

#include "tests/cdna/formats.h"

namespace gemmsmith::cdna {

/// A factor, with the exponent of its encoding: a subnormal has that of the least normal number.
struct Factor {
  Factor() = default;
  Factor(double value, const Format& format);

  double value = 0;
  int exponent = 0;
};

/// c + a.b, for 16 bytes of factors of so many `bits` at a time. Their products are cut toward zero at 2^-24
/// of the largest one's power of two, and summed; FP8's even and odd ones apart, and those two sums rounded
/// down to match. The sum and c are then rounded down, at 2^-31 and 2^-24 of the larger power of two among c
/// and the products, and their total is rounded to nearest.
float fused_dot(std::span<const Factor> a, std::span<const Factor> b, float c, int bits);

}  // namespace gemmsmith::cdna
