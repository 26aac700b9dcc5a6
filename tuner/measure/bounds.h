// How far a right result may be from the exact one. docs/measuring.md states these bounds.
#pragma once

#include "tuner/measure/equation.h"
#include "tuner/measure/workbench.h"

namespace gemmsmith::measure {

/// Each is the factor of some magnitude.
struct Bounds {
  double sums;        ///< Of the sum of all terms' magnitudes.
  double products;    ///< Further, of that of the products' alone.
  double activation;  ///< Of its argument's.
  double roundoff;    ///< Of the result's, if that is narrower than the sums.
  double underflow;   ///< The least that such a rounding may cost.
};

Bounds bounds_for(const Equation& equation, const Leeway& leeway, bool on_gpu);

}  // namespace gemmsmith::measure
