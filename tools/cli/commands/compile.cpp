// gemmsmith compile: stores the cost model's picks, for a GPU that need not be there.

#include "codegen/architecture.h"
#include "tools/cli/tuning_job.h"
#include "tools/cli/tuning_summary.h"

namespace gemmsmith::cli {

int compile_command(const Flags& flags) {
  require_database(flags);
  const DeviceInfo& device = architecture(flags.arch).typical;
  const tuner::TuningJob job = job_of(flags, /*for_dropin=*/false);
  prepare_job(flags, job, device);
  print_reports(job, {tuner::predict(job, device)});
  return 0;
}

}  // namespace gemmsmith::cli
