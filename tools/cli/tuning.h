// What `tune` and `compile` share: the job, the progress line, Ctrl-C and the closing summary.
#pragma once

#include <vector>

#include "tools/cli/arguments.h"
#include "tuner/tune.h"

namespace gemmsmith::cli {

/// What `--param` allows.
Restriction restriction_of(const Arguments& args);
/// Reads the input.
tuner::TuningJob job_of(const Arguments& args);
void require_database(const Arguments& args);
/// Throws InputError if `--param` leaves no problem any candidate. From here on, the first Ctrl-C or SIGTERM
/// ends the job in good order.
void prepare_job(const Arguments& args, const tuner::TuningJob& job, const DeviceInfo& device);

/// The first Ctrl-C or SIGTERM then only asks jobs to stop.
void survive_first_signal();

/// Prints what came of a job, and then throws Error if it failed.
void print_reports(const tuner::TuningJob& job, const std::vector<tuner::Report>& reports);

}  // namespace gemmsmith::cli
