#pragma once

#include <string>
#include <vector>

#include "problems/logs/read_log.h"

namespace gemmsmith::logs {

/// Problems given on the command line: one, or every combination of sizes, operations and types.
struct Sweep {
  std::vector<std::string> bench_arguments;  ///< rocblas-bench's own. They fix what they name.
  std::vector<std::string> sizes;            ///< Lists of numbers and ranges, for m, n and k alike.
  std::vector<Op> ops;
  std::vector<Type> types;
};

/// Leading dimensions and strides that are left out are packed. Throws InputError.
Reading read_sweep(const Sweep& sweep, const Options& options = {});

}  // namespace gemmsmith::logs
