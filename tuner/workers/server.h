#pragma once

#include "base/processes/worker.h"

namespace gemmsmith::tuner {

/// The main loop of a worker process: it checks and times what it is sent, and decides nothing.
void serve_device(const Channel& coordinator);

}  // namespace gemmsmith::tuner
