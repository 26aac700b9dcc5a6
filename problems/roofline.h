#pragma once

#include <vector>

#include "problems/workload.h"

namespace gemmsmith {

/// The time of one call on the roofline of a data-centre GPU: a launch, plus its arithmetic or its memory
/// traffic, whichever takes longer. It ranks problems where no device is known.
double roofline_us(const Problem& problem);

/// Calls x roofline time. By flops, small batches would weigh next to nothing, though memory makes them slow.
double weight_of(const WorkloadEntry& entry);

void sort_heaviest_first(std::vector<WorkloadEntry>& entries);

}  // namespace gemmsmith
