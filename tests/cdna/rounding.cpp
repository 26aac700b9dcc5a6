#include "tests/cdna/rounding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace gemmsmith::cdna {
namespace {

constexpr size_t kGroup = 8;
constexpr int kKeptBits = 24, kKeptBitsOfSum = 31;
constexpr int kLeastHalfExponent = -14, kLeastFloatExponent = -126, kExponentOfZero = -400;

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

int exponent_of(double value, int least) {
  return value == 0 ? kExponentOfZero
                    : std::max(static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7FF) - 1023, least);
}

double rounded_down(double value, int last_bit) {
  return std::floor(value * power_of_two(-last_bit)) * power_of_two(last_bit);
}

float add_group(const Factor* a, const Factor* b, float c) {
  double exact = c;
  int top = 2 * kExponentOfZero;
  for (size_t i = 0; i < kGroup; ++i) {
    exact += a[i].value * b[i].value;
    top = std::max(top, a[i].exponent + b[i].exponent);
  }
  if (!std::isfinite(exact)) return static_cast<float>(exact);
  int64_t units = 0;
  for (size_t i = 0; i < kGroup; ++i)
    units += static_cast<int64_t>(a[i].value * b[i].value * power_of_two(kKeptBits - top));
  const double sum = static_cast<double>(units) * power_of_two(top - kKeptBits);
  top = std::max(top, exponent_of(c, kLeastFloatExponent));
  return static_cast<float>(rounded_down(sum, top - kKeptBitsOfSum) + rounded_down(c, top - kKeptBits));
}

}  // namespace

Factor::Factor(double value, const Format& format)
    : value(value),
      exponent(exponent_of(value, format.kind == Format::kFloat ? kLeastHalfExponent : kLeastFloatExponent)) {
}

float fused_dot(std::span<const Factor> a, std::span<const Factor> b, float c) {
  for (size_t k = 0; k < a.size(); k += kGroup) c = add_group(&a[k], &b[k], c);
  return c;
}

}  // namespace gemmsmith::cdna
