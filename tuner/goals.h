#pragma once

#include <limits>

#include "base/stopwatch.h"
#include "problems/types.h"

namespace gemmsmith::tuner {

/// Wall time, from when this was made.
struct Budget {
  double seconds = std::numeric_limits<double>::infinity();
  Stopwatch clock;

  [[nodiscard]] bool limited() const { return seconds < std::numeric_limits<double>::infinity(); }
  /// Until `share` of it is spent.
  [[nodiscard]] double left(double share = 1) const { return share * seconds - clock.seconds(); }
};

struct Goals {
  Math math = Math::ieee;   ///< The modes before it are tuned too.
  bool exhaustive = false;  ///< Check and time every candidate.
  bool fresh = false;       ///< Trust no timing or crash of an earlier run.
  size_t max_kernels = 0;   ///< Of the main kernels that winners use; 0 for no limit.
  Budget budget;
};

}  // namespace gemmsmith::tuner
