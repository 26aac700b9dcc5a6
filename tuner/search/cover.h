// A greedy set cover: the fewest kernels that serve every shape nearly as well as its own best would.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <vector>

namespace gemmsmith::tuner {

/// How much slower than with per-shape bests each workload, and any one shape, may be.
constexpr double kWorkloadTolerance = 0.01, kShapeTolerance = 0.10;

/// A kernel, and its time on one shape.
struct CoverOption {
  int kernel = 0;
  int candidate = 0;
  double time_us = 0;
};

/// One shape in one math mode.
struct CoverItem {
  std::vector<CoverOption> options;  ///< Fastest first, one for each kernel, and at least one.
  std::map<int, double> calls;       ///< By workload.
  int incumbent = -1;                ///< The present winner's option: keeping it saves a check.
};

struct Loss {
  double workload = 0;  ///< The worst workload's, weighted.
  double shape = 0;     ///< The worst shape's.
};

struct Cover {
  std::set<int> kernels;
  std::vector<CoverOption> assigned;  ///< One for each item.
};

/// Adds to `kernels` until the tolerances hold, then removes all that it can. A `limit` other than 0
/// overrides the tolerances, but never leaves an item unserved.
Cover cover(const std::vector<CoverItem>& items, const std::set<int>& kernels, size_t limit);

/// What it costs to serve each item in the given time.
Loss loss_of(const std::vector<CoverItem>& items, const std::vector<double>& times_us);

}  // namespace gemmsmith::tuner
