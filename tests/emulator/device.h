// A GPU that is not there: kernels run on the CPU, lane by lane, and throw emulator::Fault when they break a
// rule. Launches finish before they return. Its memory is the host's, and its times mean nothing.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "runtime/device.h"
#include "tests/emulator/memory.h"

namespace gemmsmith::emulator {

/// Another way to run kernels on the same kind of device.
using Loader = std::function<std::shared_ptr<Module>(const Kernel&, std::shared_ptr<Memory>)>;

/// With no loader, kernels need not be compiled: it runs their source, or else the one that their name
/// generates.
std::shared_ptr<Device> open_device(std::string_view arch, Loader loader = {});

}  // namespace gemmsmith::emulator
