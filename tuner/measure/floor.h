#pragma once

#include "problems/problem.h"
#include "solutiondb/device_info.h"

namespace gemmsmith {

/// Per second, with the fastest instructions that the math mode and `compute` allow.
double peak_flops(Type type, Math math, const DeviceInfo& device, Compute compute = Compute::standard);

/// A time that no kernel beats: one launch, plus the slower of the arithmetic at the device's peak rate and
/// the least traffic at its peak bandwidth. On the CPU, whose peaks are nominal, it is only a guide.
double floor_us(const Problem& problem, Math math, const DeviceInfo& device);

}  // namespace gemmsmith
