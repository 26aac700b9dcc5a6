// Which valid problems have kernels. The others can be read, listed and stored, and are refused by name.
#pragma once

#include <optional>
#include <string>

#include "problems/problem.h"

namespace gemmsmith {

/// Such as "gemmsmith has no kernels for f8e4m3 output"; nothing if the problem can be run.
std::optional<std::string> why_unsupported(const Problem& problem);

}  // namespace gemmsmith
