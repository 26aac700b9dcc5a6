#pragma once

#include <vector>

#include "problems/workload.h"

namespace gemmsmith::cli {

/// Leaves out the problems that have no kernels, and counts each kind on standard error. Throws InputError if
/// no problem is left.
std::vector<Workload> only_supported(std::vector<Workload> workloads);

}  // namespace gemmsmith::cli
