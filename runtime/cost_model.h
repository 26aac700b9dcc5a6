// An analytic estimate of run time, from kernel records alone.
#pragma once

#include <optional>

#include "runtime/layout.h"

namespace gemmsmith {

/// Microseconds for a layout that was not refused.
double estimate_us(const Layout& layout, const Solution& solution, const DeviceInfo& device);

struct Estimate {
  Settings settings;
  double time_us = 0;
};

/// The best of the solution's sensible settings within the workspace limit; nothing if all are refused.
std::optional<Estimate> best_settings(const Problem& problem, const Solution& solution,
                                      const DeviceInfo& device, size_t workspace_limit);

}  // namespace gemmsmith
