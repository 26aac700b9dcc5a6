// The FP8 types, from their definitions. It shares nothing with the kernels or the tuner's checker.
#pragma once

#include <cstdint>

#include "problems/types.h"

namespace gemmsmith::test {

double decode_float8(Type type, uint8_t code);
/// The code of the nearest finite value, or that of NaN.
uint8_t encode_float8(Type type, double value);

}  // namespace gemmsmith::test
