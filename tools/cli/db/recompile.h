// Gives an imported catalog its code back, with no device.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "solutiondb/records.h"

namespace gemmsmith::cli {

struct Recompiled {
  Catalog catalog;
  int64_t demoted = 0;  ///< Measured winners that became predictions, as a kernel has changed.
  std::map<std::string, int64_t> lost;  ///< Rows left out, by reason.
};

/// Generates and compiles each kernel by its name. A lost fallback is replaced by today's.
/// Throws InputError if there is no compiler for the device.
Recompiled recompile(const Catalog& exported);

}  // namespace gemmsmith::cli
