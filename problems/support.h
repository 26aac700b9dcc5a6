// Which valid problems have kernels. The others can be read, listed and stored, and are refused by name.
#pragma once

#include <optional>
#include <string>

#include "problems/problem.h"

namespace gemmsmith {

constexpr bool has_kernels(Type type) { return !is_fp8(type) && !is_integer(type); }

/// Such as "gemmsmith has no kernels for f8e4m3 inputs"; nothing if the problem can be run.
std::optional<std::string> why_unsupported(const Problem& problem);

}  // namespace gemmsmith
