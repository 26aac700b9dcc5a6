#include "tuner/measure/checksums.h"

#include <algorithm>

namespace gemmsmith::measure {
namespace {

constexpr int64_t kAllColumns = -1;

Checksum as_checksum(std::complex<double> integer) {
  return {static_cast<unsigned>(static_cast<int>(integer.real())),
          static_cast<unsigned>(static_cast<int>(integer.imag()))};
}

}  // namespace

std::optional<Position> Checksums::first_mismatch(const Equation& equation) {
  const std::optional<int64_t> wrong = first_wrong_row(equation, 0, kAllColumns);
  if (!wrong) return std::nullopt;
  const View& result = equation.result.view;
  const int64_t member = *wrong / result.rows;
  const int64_t row = *wrong % result.rows;
  const int64_t column = first_wrong_row(transposed(equation), member, row).value_or(0) % result.columns;
  return Position{member, row, column};
}

std::optional<int64_t> Checksums::first_wrong_row(const Equation& equation, int64_t first_member,
                                                  int64_t only_column) {
  View right = equation.right;
  right.members = distinct_members(right);
  const int64_t rows = equation.left.rows * equation.left.members;
  const size_t bytes = (rows + right.rows * right.members) * sizeof(Checksum);
  sums_.reserve(instruments_, bytes);
  instruments_.device().fill(sums_.data(), 0, bytes, instruments_.stream());
  auto* const residuals = sums_.as<Checksum>();
  Checksum* const inner = residuals + rows;

  const auto add = [&](const Term& term, Checksum* sums) {
    instruments_.weigh(term.view, {as_checksum(term.factor), sums, nullptr, 0, only_column});
  };
  add({1, right}, inner);
  instruments_.weigh(equation.left, {as_checksum(equation.alpha), residuals, inner,
                                     right.members == 1 ? 0 : right.rows, kAllColumns});
  for (const Term& term : equation.addends) add(term, residuals);
  add({-equation.result.factor, equation.result.view}, residuals);

  if (!instruments_.find_other_than(0, residuals, rows * sizeof(Checksum))) return std::nullopt;
  const auto found = instruments_.download<Checksum>(residuals, rows);
  const auto wrong = std::find_if(found.begin() + first_member * equation.left.rows, found.end(),
                                  [](Checksum sum) { return sum.re != 0 || sum.im != 0; });
  return wrong - found.begin();
}

}  // namespace gemmsmith::measure
