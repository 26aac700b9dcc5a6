// Products whose values try TF32's rounding and range, and the decoding of FP8. They take any layout.
#pragma once

#include "tests/kernels/support/example.h"

namespace gemmsmith::test {

enum class Tf32Data : uint8_t {
  below_a_step,  ///< Truncation would err twice as much as rounding.
  log_uniform,
  scaled_lines,
  scaled_along_k,  ///< A's small values meet B's large ones.
  tiny_times_huge,
  huge,
  softmax,   ///< B picks single probabilities out of A's rows.
  specials,  ///< Inf, NaN, and values that only rounding would make Inf or zero. It needs k > 64.
};
constexpr Spellings<8> spellings(Tf32Data) {
  return {"below a step",    "log-uniform", "scaled lines", "scaled along K",
          "tiny times huge", "huge",        "softmax",      "special"};
}

Example tf32_example(const Problem& problem, Tf32Data data, Random& random);

/// With m and n of 256, each output is one of A's codes times one of B's.
Example every_fp8_product(const Problem& problem, Random& random);

}  // namespace gemmsmith::test
