// A HIP runtime that reports a gfx90a and launches nothing, on which AMD's real libraries run without a GPU.
#pragma once

#include <string>

namespace gemmsmith::test {

struct IdleHipLog {
  std::string kernels;  ///< The names of those that were launched, each followed by a space.
  int allocations = 0;
  int waits = 0;  ///< Calls that wait for the device, which a capture forbids.
};

[[gnu::visibility("default")]] IdleHipLog& idle_hip_log();

}  // namespace gemmsmith::test
