// The number formats that opcodes name, such as u24 in v_mul_u32_u24.
#pragma once

#include <cstdint>
#include <string_view>

namespace gemmsmith::cdna {

/// Holds any integer operand, and any result before it is cut to size.
using Wide = __int128_t;

struct Format {
  enum Kind : uint8_t {
    kUnsigned,
    kSigned,
    kFloat,
    kBrainFloat,
    kE4m3,
    kE5m2,
    kE4m3Fnuz,
    kE5m2Fnuz
  } kind = kUnsigned;
  int bits = 32;

  [[nodiscard]] bool is_real() const { return kind >= kFloat; }
  [[nodiscard]] uint64_t mask() const { return ~uint64_t{0} >> (64 - bits); }

  [[nodiscard]] Wide to_integer(uint64_t raw) const {
    const Wide sign = kind == kSigned ? Wide{1} << (bits - 1) : 0;
    return ((raw & mask()) ^ sign) - sign;
  }
  /// The nearest integer that fits.
  [[nodiscard]] Wide saturated(Wide value) const;

  [[nodiscard]] double to_real(uint64_t raw) const;
  /// Of the least normal number of a real format.
  [[nodiscard]] int least_exponent() const;
  /// Not for FP8. A real format rounds to nearest. An integer one truncates and saturates, and takes NaN for
  /// zero.
  [[nodiscard]] uint64_t from_real(double value) const;
};

/// From "b32", "u16", "i64", "f16" or "bf16".
Format format_named(std::string_view name);

}  // namespace gemmsmith::cdna
