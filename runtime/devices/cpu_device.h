#pragma once

#include <memory>

#include "runtime/device.h"

namespace gemmsmith {

/// The host as a device. Its units are threads: GEMMSMITH_THREADS, or else one for each core that the process
/// may use. Throws InputError if that variable is not a thread count.
std::shared_ptr<Device> open_cpu_device();

}  // namespace gemmsmith
