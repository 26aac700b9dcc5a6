// The fewest kernels that serve every shape nearly as well as its own best would.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <vector>

namespace gemmsmith::tuner {

/// How much slower than with per-shape bests each workload, and any one shape, may be.
constexpr double kWorkloadTolerance = 0.01, kShapeTolerance = 0.10;

struct Offer {
  int kernel = 0;
  int choice = 0;
  double time_us = 0;
};

/// One shape in one math mode.
struct Demand {
  std::vector<Offer> offers;    ///< Fastest first, one for each kernel, and at least one.
  std::map<int, double> calls;  ///< By workload.
  int held = -1;                ///< An offer that is cheaper to keep than to replace.
};

struct Loss {
  double workload = 0;  ///< The worst workload's, weighted.
  double shape = 0;     ///< The worst shape's.
};

struct Cover {
  std::set<int> kernels;
  std::vector<Offer> assigned;  ///< One for each demand.
};

/// Adds to `kernels` until the tolerances hold, then removes all that it can. A `limit` other than 0
/// overrides the tolerances, but never leaves a demand unserved.
Cover cover(const std::vector<Demand>& demands, const std::set<int>& kernels, size_t limit);

/// What it costs to serve each demand in the given time.
Loss loss_of(const std::vector<Demand>& demands, const std::vector<double>& times_us);

}  // namespace gemmsmith::tuner
