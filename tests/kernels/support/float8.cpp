#include "tests/kernels/support/float8.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace gemmsmith::test {
namespace {

constexpr int kSign = 0x80;

struct Format {
  Format(int fraction_bits, int bias, int finite_codes, int code_of_nan)
      : finite(finite_codes), nan(code_of_nan) {
    magnitudes.fill(NAN);
    for (int code = 0; code < finite; ++code) {
      const int exponent = code >> fraction_bits;
      const double fraction = std::ldexp(code % (1 << fraction_bits), -fraction_bits);
      magnitudes[code] =
          exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias);
    }
    if (finite < nan && nan < kSign) magnitudes[finite] = INFINITY;
  }

  int finite, nan;
  std::array<double, kSign> magnitudes{};
};

const Format& format_of(Type type) {
  static const Format e4m3(3, 7, 0x7F, 0x7F), e5m2(2, 15, 0x7C, 0x7F);
  static const Format e4m3fnuz(3, 8, 0x80, 0x80), e5m2fnuz(2, 16, 0x80, 0x80);
  if (type == Type::f8e4m3) return e4m3;
  if (type == Type::f8e5m2) return e5m2;
  return type == Type::f8e4m3fnuz ? e4m3fnuz : e5m2fnuz;
}

}  // namespace

double decode_float8(Type type, uint8_t code) {
  const Format& format = format_of(type);
  if (code == format.nan) return NAN;
  return code < kSign ? format.magnitudes[code] : -format.magnitudes[code - kSign];
}

uint8_t encode_float8(Type type, double value) {
  const Format& format = format_of(type);
  if (std::isnan(value)) return format.nan;
  const double *first = format.magnitudes.data(), magnitude = std::abs(value);
  const double* nearest = std::lower_bound(first, first + format.finite - 1, magnitude);
  if (nearest != first && magnitude - nearest[-1] < *nearest - magnitude) --nearest;
  return nearest - first + (value < 0 && nearest != first ? kSign : 0);
}

}  // namespace gemmsmith::test
