#include "tests/cdna/rounding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

namespace gemmsmith::cdna {
namespace {

constexpr int kGroupBits = 128;
constexpr int kKeptBits = 24, kKeptBitsOfSum = 31;
constexpr int kLeastFloatExponent = -126, kExponentOfZero = -400;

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

/// The exponent of the largest among every `stride`th product, from `first` on, and their sum.
std::pair<int, double> sum_products(std::span<const Factor> a, std::span<const Factor> b, size_t first,
                                    size_t stride) {
  int top = 2 * kExponentOfZero;
  for (size_t i = first; i < a.size(); i += stride) top = std::max(top, a[i].exponent + b[i].exponent);
  int64_t units = 0;
  for (size_t i = first; i < a.size(); i += stride)
    units += static_cast<int64_t>(a[i].value * b[i].value * power_of_two(kKeptBits - top));
  return {top, static_cast<double>(units) * power_of_two(top - kKeptBits)};
}

float add_group(std::span<const Factor> a, std::span<const Factor> b, float c, bool odd_apart) {
  double exact = c;
  for (size_t i = 0; i < a.size(); ++i) exact += a[i].value * b[i].value;
  if (!std::isfinite(exact)) return static_cast<float>(exact);
  auto [top, sum] = sum_products(a, b, 0, odd_apart ? 2 : 1);
  if (odd_apart) {
    const auto [odd_top, odd_sum] = sum_products(a, b, 1, 2);
    top = std::max(top, odd_top);
    sum = rounded_down(sum, top - kKeptBits) + rounded_down(odd_sum, top - kKeptBits);
  }
  top = std::max(top, exponent_of(c, kLeastFloatExponent));
  return static_cast<float>(rounded_down(sum, top - kKeptBitsOfSum) + rounded_down(c, top - kKeptBits));
}

}  // namespace

Factor::Factor(double value, const Format& format)
    : value(value), exponent(exponent_of(value, format.least_exponent())) {}

float fused_dot(std::span<const Factor> a, std::span<const Factor> b, float c, int bits) {
  const size_t group = kGroupBits / bits;
  for (size_t k = 0; k < a.size(); k += group)
    c = add_group(a.subspan(k, group), b.subspan(k, group), c, bits == 8);
  return c;
}

}  // namespace gemmsmith::cdna
