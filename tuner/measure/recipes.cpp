#include "tuner/measure/recipes.h"

#include <bit>

namespace gemmsmith::measure {
namespace {

constexpr int kAlpha = 2;
constexpr int kBeta = -3;

/// D starts as a copy of what it overwrites.
Slot original_of_d(const Problem& problem) { return problem.op == Op::trsm ? kB : kC; }

Recipe recipe_of(const Problem& problem, Pattern pattern) {
  Recipe recipe{.alpha = 1, .beta = problem.beta_zero ? 0 : 1};
  for (const Slot slot : kSlots) {
    recipe.fills[slot] = {pattern, static_cast<unsigned>(slot == kD ? original_of_d(problem) : slot)};
  }
  return recipe;
}

bool members_share_elements(const Problem& problem, Operand operand) {
  const Storage matrix = storage_of(problem, operand);
  const bool side_by_side = matrix.stride >= matrix.rows && matrix.stride * problem.batch <= matrix.ld;
  return matrix.stride != 0 && matrix.stride < matrix.span(1) && !side_by_side;
}

Cancelling cancelling_for(const Problem& problem) {
  if (size_of(problem.out_type) != 2) return {};
  constexpr int kLargest = Job::kLargestInteger;
  constexpr int kUnpaired = 3;
  const int exact_up_to = problem.out_type == Type::f16 ? 2048 : 256;
  const int terms = (exact_up_to - (1 - kBeta) * kLargest) / (kAlpha * kLargest * kLargest);
  if (problem.k <= terms) return {};
  const auto period_for = [](int64_t length, int64_t kept) {
    return static_cast<long long>(std::bit_ceil<uint64_t>(ceil_div(length, kept)));
  };
  // Members that overwrite one another would break the pairs.
  if (members_share_elements(problem, Operand::a) || members_share_elements(problem, Operand::b)) {
    return {.period = period_for(problem.k, terms / 3)};
  }
  // Odd, so that no two aligned K steps cancel each other whole.
  const int64_t distance = (problem.k / 2 - 1) | 1;
  return {.distance = distance, .period = period_for(distance, (terms - kUnpaired) / 2)};
}

}  // namespace

Recipe integer_recipe(const Problem& problem) {
  Recipe recipe = recipe_of(problem, Pattern::integers);
  const double imaginary = is_complex(problem.type) ? 1 : 0;
  recipe.alpha = {kAlpha, -imaginary};
  recipe.beta *= std::complex<double>(kBeta, imaginary);
  recipe.fills[kA].cancelling = recipe.fills[kB].cancelling = cancelling_for(problem);
  recipe.fills[kB].cancelling.second_factor = true;
  if (problem.op == Op::trsm) recipe.fills[kA].pattern = Pattern::integer_triangle;
  return recipe;
}

Recipe random_recipe(const Problem& problem, Distribution distribution) {
  Recipe recipe =
      recipe_of(problem, distribution == Distribution::uniform ? Pattern::uniform : Pattern::gaussian);
  if (problem.op == Op::trsm) {
    recipe.fills[kA].pattern = Pattern::near_identity;
    recipe.fills[kA].departure = 0.5;
  } else if (distribution == Distribution::relu) {
    recipe.fills[kA].pattern = recipe.fills[kB].pattern = Pattern::relu;
  } else if (distribution == Distribution::softmax && problem.op == Op::gemm && problem.batch > 1) {
    recipe.fills[problem.m > problem.n ? kA : kB].pattern = Pattern::softmax;
  }
  return recipe;
}

Recipe repeatable_recipe(const Problem& problem, Distribution distribution) {
  Recipe recipe = random_recipe(problem, distribution);
  // The values grow by a factor of e in 2^16 solves at worst.
  recipe.fills[kA].departure = 0x1p-16;
  // A sum stops growing at 2^12 times its steps, which in FP16 must be small.
  if (problem.out_type == Type::f16 && !problem.beta_zero) recipe.alpha = 0x1p-10;
  return recipe;
}

View along_k(const Problem& problem, Slot slot, const View& view) {
  return problem.op == Op::gemm && slot == kB ? transposed(view) : view;
}

Call with_scalars(Call call, const Recipe& recipe) {
  call.alpha = {nullptr, recipe.alpha.real(), recipe.alpha.imag()};
  call.beta = {nullptr, recipe.beta.real(), recipe.beta.imag()};
  return call;
}

}  // namespace gemmsmith::measure
