#include "tests/cdna/formats.h"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.h"

namespace gemmsmith::cdna {
namespace {

double fp8_to_real(const Format& format, uint8_t byte) {
  const int fraction_bits = format.kind == Format::kE4m3 || format.kind == Format::kE4m3Fnuz ? 3 : 2;
  const int exponent = (byte & 0x7F) >> fraction_bits, fraction = byte % (1 << fraction_bits);
  const double sign = byte < 0x80 ? 1 : -1;
  if (format.kind == Format::kE5m2 && exponent == 31) return fraction == 0 ? sign * INFINITY : NAN;
  if (format.kind == Format::kE4m3 && (byte & 0x7F) == 0x7F) return NAN;
  if (format.kind >= Format::kE4m3Fnuz && byte == 0x80) return NAN;
  return sign * std::ldexp(fraction + (exponent > 0 ? 1 << fraction_bits : 0),
                           format.least_exponent() + std::max(exponent - 1, 0) - fraction_bits);
}

}  // namespace

int Format::least_exponent() const {
  if (kind == kE4m3 || kind == kE4m3Fnuz) return kind == kE4m3 ? -6 : -7;
  if (kind == kE5m2 || kind == kE5m2Fnuz) return kind == kE5m2 ? -14 : -15;
  return bits == 64 ? -1022 : bits == 16 && kind == kFloat ? -14 : -126;
}

Wide Format::saturated(Wide value) const {
  const Wide least = kind == kSigned ? -(Wide{1} << (bits - 1)) : 0;
  return std::clamp<Wide>(value, least, least + mask());
}

double Format::to_real(uint64_t raw) const {
  if (!is_real()) return static_cast<double>(to_integer(raw));
  if (bits == 8) return fp8_to_real(*this, static_cast<uint8_t>(raw));
  if (bits == 64) return std::bit_cast<double>(raw);
  if (bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(raw));
  if (kind == kBrainFloat) return std::bit_cast<float>(static_cast<uint32_t>(raw << 16));
  return static_cast<float>(std::bit_cast<Eigen::half>(static_cast<uint16_t>(raw)));
}

uint64_t Format::from_real(double value) const {
  if (!is_real())
    return std::isnan(value) ? 0 : saturated(static_cast<Wide>(std::clamp(value, -0x1p65, 0x1p65)));
  if (bits == 64) return std::bit_cast<uint64_t>(value);
  const auto single = static_cast<float>(value);
  if (bits == 32) return std::bit_cast<uint32_t>(single);
  if (kind == kBrainFloat) return std::bit_cast<uint16_t>(Eigen::bfloat16(single));
  return std::bit_cast<uint16_t>(Eigen::half(single));
}

Format format_named(std::string_view name) {
  if (name == "bf16") return {Format::kBrainFloat, 16};
  const Format::Kind kind = name[0] == 'f'   ? Format::kFloat
                            : name[0] == 'i' ? Format::kSigned
                                             : Format::kUnsigned;
  return {kind, static_cast<int>(to_integer(name.substr(1)).value())};
}

}  // namespace gemmsmith::cdna
