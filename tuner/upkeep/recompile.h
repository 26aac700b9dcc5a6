// Gives an imported catalog its code back, with no device.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "solutiondb/records.h"

namespace gemmsmith {

struct Recompiled {
  Catalog catalog;
  int64_t demoted = 0;  ///< Measured winners that became predictions, as a kernel has changed.
  std::map<std::string, int64_t> lost;  ///< Rows left out, by reason.
};

/// Generates and compiles each kernel by its name, which may now stand for a successor. A winner whose
/// kernels have changed becomes predicted and unchecked, and keeps its times as a stale speed-up. A lost
/// fallback is replaced by today's. `progress` is told how many kernels are done, of how many. Throws
/// InputError if there is no compiler for the device.
Recompiled recompile(const Catalog& exported, const std::function<void(size_t, size_t)>& progress);

}  // namespace gemmsmith
