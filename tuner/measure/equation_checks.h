// The ways of checking an equation: exactly on small integers, and within a bound on random data.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "tuner/measure/bounds.h"
#include "tuner/measure/instruments.h"

namespace gemmsmith::measure {

/// In the first wrong row, the first element at which a linear equation does not hold.
std::optional<Element> first_mismatch(const Equation& equation, const Instruments& instruments,
                                      Slab& scratch);

/// Some element at which an equation with an activation or a second output does not hold. Its right factor
/// was filled by that rule.
std::optional<Element> any_mismatch(const Equation& equation, const Cancelling& cancelling,
                                    const Leeway& leeway, const Instruments& instruments, Slab& scratch);

struct Accuracy {
  double error = 0;    ///< Norm-wise, over the sample.
  std::string excess;  ///< The first element beyond its error bound; empty if there is none.
};

Accuracy sample_accuracy(std::span<const Equation> equations, const Leeway& leeway,
                         const Instruments& instruments, Slab& indices, Slab& scratch);

}  // namespace gemmsmith::measure
