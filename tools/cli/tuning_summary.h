// The closing summary of `tune` and `compile`.
#pragma once

#include <vector>

#include "tuner/tune.h"

namespace gemmsmith::cli {

/// Prints what came of a job, and then throws Error if it failed.
void print_reports(const tuner::TuningJob& job, const std::vector<tuner::Report>& reports);

}  // namespace gemmsmith::cli
