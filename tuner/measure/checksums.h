// Checks every element of an integer equation in the time that it takes to read its matrices (Freivalds).
// Both sides are multiplied by a vector of odd pseudo-random weights, modulo 2^32: one wrong element always
// changes its row's sum, and several cancel once in about 2^30 times.
#pragma once

#include <optional>

#include "tuner/measure/instruments.h"
#include "tuner/measure/views.h"

namespace gemmsmith::measure {

struct Position {
  int64_t member, row, column;
};

class Checksums {
 public:
  explicit Checksums(const Instruments& instruments) : instruments_(instruments) {}

  /// In the first wrong row, the first element at which the equation does not hold.
  std::optional<Position> first_mismatch(const Equation& equation);

 private:
  /// The first row, counted through the batch from `first_member`, whose sides differ.
  std::optional<int64_t> first_wrong_row(const Equation& equation, int64_t first_member, int64_t only_column);

  const Instruments& instruments_;
  Slab sums_;
};

}  // namespace gemmsmith::measure
