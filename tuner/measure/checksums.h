// Checks every element of an integer equation in the time that it takes to read its matrices (Freivalds).
// Both sides are multiplied by a vector of odd pseudo-random weights, modulo 2^32: one wrong element always
// changes its row's sum, and several cancel once in about 2^30 times.
#pragma once

#include <optional>

#include "tuner/measure/instruments.h"
#include "tuner/measure/views.h"

namespace gemmsmith::measure {

struct Element {
  int64_t member, row, column;
};

/// In the first wrong row, the first element at which the equation does not hold.
std::optional<Element> first_mismatch(const Equation& equation, const Instruments& instruments,
                                      Slab& scratch);

}  // namespace gemmsmith::measure
