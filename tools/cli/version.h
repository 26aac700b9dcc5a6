#pragma once

#include <string>

namespace gemmsmith::cli {

/// What `--version` prints.
std::string version_text();

}  // namespace gemmsmith::cli
