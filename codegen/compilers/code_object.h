// The metadata in an AMD code object. Each function throws Error if `code` is no such object.
#pragma once

#include <string_view>

#include "solutiondb/kernel.h"

namespace gemmsmith {

/// A MessagePack document, within `code`.
std::string_view amd_metadata(std::string_view code);

/// Of its first kernel. The registers are the vector ones, accumulators included.
Resources amd_resources(std::string_view code);

}  // namespace gemmsmith
