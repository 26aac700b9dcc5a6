// The job that the flags of `tune` and `compile` describe.
#pragma once

#include "tools/cli/flags.h"
#include "tuner/candidates.h"
#include "tuner/tune.h"

namespace gemmsmith::cli {

/// The first Ctrl-C or SIGTERM then only asks jobs to stop.
void survive_first_signal();

/// What `--param` allows.
Restriction restriction_of(const Flags& flags);

/// Reads the input.
tuner::TuningJob job_of(const Flags& flags, bool for_dropin);

void require_database(const Flags& flags);

/// Throws InputError if `--param` leaves no problem any candidate. From here on, the first Ctrl-C or SIGTERM
/// ends the job in good order.
void prepare_job(const Flags& flags, const tuner::TuningJob& job, const DeviceInfo& device);

}  // namespace gemmsmith::cli
