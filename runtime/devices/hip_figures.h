#pragma once

#include "solutiondb/device_info.h"

namespace gemmsmith {

/// From what HIP reports to what the data sheet says. HIP counts RDNA's compute units in pairs, gives the
/// memory's command clock for its data rate, and leaves out the Infinity Cache behind L2.
DeviceInfo corrected_hip_figures(DeviceInfo info);

}  // namespace gemmsmith
