#pragma once

#include <string>

#include "solutiondb/device_info.h"

namespace gemmsmith::cli {

/// What `--version` prints.
std::string version_text();

/// The name and version of what this machine has for a platform, or else why it has none.
std::string compiler_found(Platform platform);
std::string baseline_found(Platform platform);

}  // namespace gemmsmith::cli
