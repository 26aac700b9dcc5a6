// The two ways of checking an equation: exactly on small integers, and within a bound on random data.
#pragma once

#include <optional>
#include <string>

#include "tuner/measure/instruments.h"
#include "tuner/measure/views.h"

namespace gemmsmith::measure {

struct Element {
  int64_t member, row, column;
};

/// In the first wrong row, the first element at which the equation does not hold.
std::optional<Element> first_mismatch(const Equation& equation, const Instruments& instruments,
                                      Slab& scratch);

struct Accuracy {
  double error = 0;    ///< Norm-wise, over the sample.
  std::string excess;  ///< The first element beyond its error bound; empty if there is none.
};

/// The bound is (K + 16) x the unit roundoff of the sums x the terms' magnitudes, plus the rounding of a
/// 16-bit result.
Accuracy sample_accuracy(const Equation& equation, const Instruments& instruments, Slab& indices,
                         Slab& scratch);

}  // namespace gemmsmith::measure
