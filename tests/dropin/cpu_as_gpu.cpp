// Takes the place of the runtime's own open_device when the drop-in is linked for tests.
#include "runtime/devices/cpu_device.h"

std::shared_ptr<gemmsmith::Device> gemmsmith::open_device(const std::string&) { return open_cpu_device(); }
