// gemmsmith compile: a database of the cost model's picks, for a GPU that need not be there.

#include "codegen/architecture.h"
#include "tools/cli/tuning.h"

namespace gemmsmith::cli {

int compile_command(const Arguments& args) {
  require_database(args);
  const DeviceInfo& device = architecture(args.arch).typical;
  const tuner::TuningJob job = job_of(args);
  prepare_job(args, job, device);
  print_reports(job, {tuner::predict(job, device)});
  return 0;
}

}  // namespace gemmsmith::cli
