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
                                       GrowingBuffer& scratch, int64_t first_member, int64_t only_column) {
  const View& result = equation.result.view;
  const int64_t rows = result.rows * result.members;
  int64_t count = rows;
  for (const Product& product : equation.products)
    count += product.right.rows * distinct_members(product.right);
  scratch.reserve(instruments, count * sizeof(Checksum));
  instruments.device().fill(scratch.data(), 0, count * sizeof(Checksum), instruments.stream());
  auto* const residuals = scratch.as<Checksum>();

  const auto add = [&](const Term& term, Checksum* sums) {
    instruments.weigh(term.view, {as_checksum(term.factor), sums, nullptr, 0, only_column});
  };
  Checksum* inner = residuals + rows;
  for (auto [factor, left, right] : equation.products) {
    right.members = distinct_members(right);
    add({1, right}, inner);
    instruments.weigh(
        left, {as_checksum(factor), residuals, inner, right.members == 1 ? 0 : right.rows, kAllColumns});
    inner += right.rows * right.members;
  }
  for (const Term& term : equation.addends) add(term, residuals);
  add({-equation.result.factor, result}, residuals);

  if (!instruments.find_other_than(0, residuals, rows * sizeof(Checksum))) return std::nullopt;
  const auto found = instruments.download<Checksum>(residuals, rows);
  const auto wrong = std::find_if(found.begin() + first_member * result.rows, found.end(),
                                  [](Checksum sum) { return sum.re != 0 || sum.im != 0; });
  return wrong - found.begin();
}

}  // namespace

std::optional<Element> first_mismatch(const Equation& equation, const Instruments& instruments,
                                      GrowingBuffer& scratch) {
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
