// Products whose values try the accuracy of a math mode.
#pragma once

#include <cmath>
#include <cstdint>
#include <random>

#include "tests/kernels/support/example.h"

namespace gemmsmith::test {

/// The norm-wise error that `split` promises on normal and on positive data.
constexpr double kSplitError = 1e-6;

enum class Data : uint8_t { normal, positive, cancelling, log_uniform, scaled_lines, tiny_times_huge };
constexpr Spellings<6> spellings(Data) {
  return {"normal", "positive", "cancelling", "log-uniform", "scaled lines", "tiny times huge"};
}

/// Both operands run along K, so a stored column is a row of A or a column of B.
inline Example product_of(Type type, int64_t k, Data data) {
  Random random(k);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  Example example(
      packed({.type = type, .out_type = type, .trans_a = Trans::transpose, .m = 24, .n = 20, .k = k}));
  for (Matrices* operand : {&example.a, &example.b}) {
    const bool is_b = operand == &example.b;
    const auto draw = [&](int64_t line) {
      if (data == Data::positive) return 0.5 + 0.499 * uniform(random);
      if (data == Data::log_uniform)
        return std::copysign(std::exp2(80 * uniform(random) - 40), normal(random));
      if (data == Data::scaled_lines)
        return std::ldexp(normal(random), static_cast<int>(line * 37 % 81) - 40);
      return data == Data::tiny_times_huge ? std::ldexp(normal(random), is_b ? 100 : -130) : normal(random);
    };
    operand->fill([&](int64_t at, int64_t line) {
      if (data != Data::cancelling || at < (k + 1) / 2)
        return Number{draw(line), is_complex(type) ? draw(line) : 0};
      return operand->at(k - 1 - at, line) * (is_b ? -1.0 - 1e-6 : 1.0);
    });
  }
  return example;
}

}  // namespace gemmsmith::test
