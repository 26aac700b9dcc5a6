#include "tests/kernels/support/special_data.h"

#include <cfloat>
#include <cmath>

namespace gemmsmith::test {
namespace {

bool is_k_major(const Problem& problem, Operand operand) {
  return operand == Operand::a ? problem.trans_a != Trans::none : problem.trans_b == Trans::none;
}

void set(Example& example, Operand operand, int64_t line, int64_t k, double value) {
  if (is_k_major(example.problem, operand)) std::swap(line, k);
  (operand == Operand::a ? example.a : example.b).set(line, k, 0, value);
}

double draw(Tf32Data data, bool is_b, int64_t line, int64_t k, int64_t depth, Random& random) {
  const double normal = std::normal_distribution<double>()(random);
  const auto spread = [](int64_t place) { return static_cast<int>(place * 37 % 81) - 40; };
  switch (data) {
    case Tf32Data::below_a_step:
      return 1 + 0x1p-10 - 0x1p-20;
    case Tf32Data::log_uniform:
      return std::ldexp(normal, static_cast<int>(random() % 81) - 40);
    case Tf32Data::scaled_lines:
      return std::ldexp(normal, spread(line));
    case Tf32Data::scaled_along_k:
      return std::ldexp(normal, is_b ? -spread(k) : spread(k));
    case Tf32Data::tiny_times_huge:
      return std::ldexp(normal, is_b ? 120 : -100);
    case Tf32Data::huge:
      return std::ldexp(normal, 58);
    case Tf32Data::softmax:
      if (is_b) return k == line * 7 % depth || line % 2 == 0 ? normal : 0;
      return std::exp(-10 * std::abs(normal));
    case Tf32Data::specials:
      break;
  }
  return normal;
}

void add_specials(Example& example) {
  example.has_specials = true;
  set(example, Operand::a, 1, 3, INFINITY);
  set(example, Operand::a, 5, example.problem.k - 1, NAN);
  set(example, Operand::b, 2, 40, -INFINITY);
  set(example, Operand::b, 4, 3, 0);
  set(example, Operand::b, 6, 3, FLT_TRUE_MIN);
  // The largest value times a half is finite, and times four is not.
  set(example, Operand::a, 9, 60, FLT_MAX);
  for (int64_t column = 0; column < example.problem.n; ++column)
    set(example, Operand::b, column, 60, column % 2 == 0 ? 0.5 : 4);
}

}  // namespace

Example tf32_example(const Problem& problem, Tf32Data data, Random& random) {
  Example example(problem);
  for (const Operand operand : {Operand::a, Operand::b}) {
    for (int64_t line = 0; line < (operand == Operand::a ? problem.m : problem.n); ++line) {
      for (int64_t k = 0; k < problem.k; ++k)
        set(example, operand, line, k, draw(data, operand == Operand::b, line, k, problem.k, random));
    }
  }
  if (data == Tf32Data::specials) add_specials(example);
  return example;
}

Example every_fp8_product(const Problem& problem, Random& random) {
  Example example = random_example(problem, random);
  example.has_specials = true;
  example.alpha = 1;
  for (const Operand operand : {Operand::a, Operand::b}) {
    Matrices& factor = operand == Operand::a ? example.a : example.b;
    factor.fill(0.0);
    const int64_t pitch = is_k_major(problem, operand) ? factor.storage().ld : 1;
    for (int code = 0; code < 256; ++code) factor.bytes[code * pitch] = static_cast<std::byte>(code);
  }
  return example;
}

}  // namespace gemmsmith::test
