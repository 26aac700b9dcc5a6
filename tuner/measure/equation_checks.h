// The ways of checking an equation: exactly on small integers, and within a bound on random data.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>

#include "tuner/measure/equation.h"
#include "tuner/measure/instruments.h"
#include "tuner/measure/workbench.h"

namespace gemmsmith::measure {

/// How far a right result may be from the exact one. Each is the factor of some magnitude.
struct Bounds {
  double sums;        ///< Of the sum of all terms' magnitudes.
  double products;    ///< Further, of that of the products' alone.
  double activation;  ///< Of its argument's.
  double roundoff;    ///< Of the result's, if that is narrower than the sums.
  double underflow;   ///< The least that such a rounding may cost.
};

Bounds bounds_for(const Equation& equation, const Leeway& leeway, bool on_gpu);

/// In the first wrong row, the first element at which a linear equation does not hold.
std::optional<Element> first_mismatch(const Equation& equation, const Instruments& instruments,
                                      GrowingBuffer& scratch);

/// Some element at which an equation with an activation or a second output does not hold. Its right factor
/// was filled by that rule.
std::optional<Element> any_mismatch(const Equation& equation, const Cancelling& cancelling,
                                    const Leeway& leeway, const Instruments& instruments,
                                    GrowingBuffer& scratch);

struct Accuracy {
  double squared_error = 0, squared_norm = 0;  ///< Over the sample.
  std::string excess;  ///< The first element beyond its error bound; empty if there is none.

  /// Norm-wise.
  [[nodiscard]] double error() const {
    return squared_error == 0 ? 0 : std::sqrt(squared_error / squared_norm);
  }
};

Accuracy sample_accuracy(std::span<const Equation> equations, const Leeway& leeway,
                         const Instruments& instruments, GrowingBuffer& indices, GrowingBuffer& scratch);

}  // namespace gemmsmith::measure
