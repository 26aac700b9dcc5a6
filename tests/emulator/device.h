// A GPU that is not there: kernels run on the CPU, lane by lane, and throw emulator::Fault when they break a
// rule. Launches finish before they return. Its memory is the host's, and its times mean nothing.
#pragma once

#include <memory>
#include <string_view>

#include "runtime/device.h"

namespace gemmsmith::emulator {

/// Kernels need not be compiled: it runs their source, or else the one that their name generates.
std::shared_ptr<Device> open_device(std::string_view arch);

}  // namespace gemmsmith::emulator
