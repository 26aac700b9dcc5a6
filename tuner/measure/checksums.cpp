// Checks every element of an integer equation in the time that it takes to read its matrices (Freivalds).
// Both sides are multiplied by a vector of odd pseudo-random weights, modulo 2^32: one wrong element always
// changes its row's sum, and several cancel once in about 2^30 times.
#include <algorithm>

#include "tuner/measure/equation_checks.h"

namespace gemmsmith::measure {
namespace {

constexpr int64_t kAllColumns = -1;

Checksum as_checksum(std::complex<double> integer) {
  return {static_cast<unsigned>(static_cast<int>(integer.real())),
          static_cast<unsigned>(static_cast<int>(integer.imag()))};
}

/// The first row, counted through the batch from `first_member`, whose sides differ.
std::optional<int64_t> first_wrong_row(const Equation& equation, const Instruments& instruments,
                                       Slab& scratch, int64_t first_member, int64_t only_column) {
  View right = equation.right;
  right.members = distinct_members(right);
  const int64_t rows = equation.left.rows * equation.left.members;
  const size_t bytes = (rows + right.rows * right.members) * sizeof(Checksum);
  scratch.reserve(instruments, bytes);
  instruments.device().fill(scratch.data(), 0, bytes, instruments.stream());
  auto* const residuals = scratch.as<Checksum>();
  Checksum* const inner = residuals + rows;

  const auto add = [&](const Term& term, Checksum* sums) {
    instruments.weigh(term.view, {as_checksum(term.factor), sums, nullptr, 0, only_column});
  };
  add({1, right}, inner);
  instruments.weigh(equation.left, {as_checksum(equation.alpha), residuals, inner,
                                    right.members == 1 ? 0 : right.rows, kAllColumns});
  for (const Term& term : equation.addends) add(term, residuals);
  add({-equation.result.factor, equation.result.view}, residuals);

  if (!instruments.find_other_than(0, residuals, rows * sizeof(Checksum))) return std::nullopt;
  const auto found = instruments.download<Checksum>(residuals, rows);
  const auto wrong = std::find_if(found.begin() + first_member * equation.left.rows, found.end(),
                                  [](Checksum sum) { return sum.re != 0 || sum.im != 0; });
  return wrong - found.begin();
}

}  // namespace

std::optional<Element> first_mismatch(const Equation& equation, const Instruments& instruments,
                                      Slab& scratch) {
  const std::optional<int64_t> wrong = first_wrong_row(equation, instruments, scratch, 0, kAllColumns);
  if (!wrong) return std::nullopt;
  const View& result = equation.result.view;
  const int64_t member = *wrong / result.rows;
  const int64_t row = *wrong % result.rows;
  const int64_t column =
      first_wrong_row(transposed(equation), instruments, scratch, member, row).value_or(0) % result.columns;
  return Element{member, row, column};
}

}  // namespace gemmsmith::measure
