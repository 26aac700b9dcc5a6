// Bit tricks that the scalar and the vector unit share.
#pragma once

#include <bit>
#include <cstdint>

#include "tests/cdna/formats.h"

namespace gemmsmith::cdna {

inline Wide ones(Wide count) { return (Wide{1} << count) - 1; }
inline Wide count_ones(Wide value) { return std::popcount(static_cast<uint64_t>(value)); }

/// These give -1 for zero.
inline Wide trailing_zeros(Wide value) {
  return value == 0 ? -1 : std::countr_zero(static_cast<uint64_t>(value));
}
inline Wide leading_zeros(Wide value, int bits) {
  return value == 0 ? -1 : std::countl_zero(static_cast<uint64_t>(value)) - (64 - bits);
}
inline Wide leading_sign_bits(Wide value, int bits) {
  return leading_zeros(value < 0 ? ~value : value, bits);
}

inline Wide reversed(Wide value, int bits) {
  Wide result = 0;
  for (int bit = 0; bit < bits; ++bit) result |= (value >> bit & 1) << (bits - 1 - bit);
  return result;
}

inline Wide bit_field(Wide value, Wide offset, Wide width, bool is_signed) {
  const Wide sign = is_signed && width > 0 ? Wide{1} << (width - 1) : 0;
  return ((value >> offset & ones(width)) ^ sign) - sign;
}

}  // namespace gemmsmith::cdna
