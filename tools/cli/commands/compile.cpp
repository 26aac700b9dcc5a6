// gemmsmith compile: a database of the cost model's picks, for a GPU that need not be there.

#include "codegen/architecture.h"
#include "tools/cli/command.h"
#include "tools/cli/tuning.h"

namespace gemmsmith::cli {

void compile_command(Command& command) {
  command.describe("Store the cost model's picks for an architecture, with no GPU",
                   "gemmsmith compile app.log --db app.db --arch gfx942");
  const auto& shared = command.make<TuningFlags>(command);
  const std::string& arch = command.required("--arch", "Such as gfx942, gfx90a or sm_90");
  command.run = [&] {
    shared.require_database();
    const DeviceInfo& device = architecture(arch).typical;
    const tuner::TuningJob job = shared.job();
    shared.prepare(job, device);
    print_reports(job, {tuner::predict(job, device)});
    return 0;
  };
}

}  // namespace gemmsmith::cli
