// Checks an equation on random data against Eigen in double: all of a small one, and of a large one some rows
// and columns, the first and last among them.
#pragma once

#include <string>

#include "tuner/measure/instruments.h"
#include "tuner/measure/views.h"

namespace gemmsmith::measure {

struct Accuracy {
  double error = 0;    ///< Norm-wise, over the sample.
  std::string excess;  ///< The first element beyond its error bound; empty if there is none.
};

/// The bound is (K + 16) x the unit roundoff of the sums x the terms' magnitudes, plus the rounding of a
/// 16-bit result.
Accuracy sample_accuracy(const Equation& equation, const Instruments& instruments, Slab& indices,
                         Slab& scratch);

}  // namespace gemmsmith::measure
