// The kernels worth pairing for a triangular solve.
#pragma once

#include <functional>
#include <vector>

#include "problems/problem.h"
#include "solutiondb/device_info.h"
#include "solutiondb/solution.h"

namespace gemmsmith {

/// A few dozen of the pairs that are `allowed`, with their settings still to choose.
std::vector<Solution> trsm_plans(const Problem& problem, const DeviceInfo& device,
                                 const std::function<bool(const Solution&)>& allowed);

/// See `fallbacks_for`.
std::vector<Solution> trsm_fallbacks(Type type, const DeviceInfo& device);

}  // namespace gemmsmith
