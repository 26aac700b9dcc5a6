// gemmsmith compile: a database of the cost model's picks, for a GPU that need not be there.

#include "codegen/architecture.h"
#include "tools/cli/command.h"
#include "tools/cli/tuning.h"

namespace gemmsmith::cli {
namespace {

class Compile final : public Command {
 public:
  explicit Compile(CLI::App& app)
      : Command(app, "Store the cost model's picks for an architecture, with no GPU",
                "gemmsmith compile app.log --db app.db --arch gfx942") {
    shared_.add_to(app);
    app.add_option("--arch", arch_, "Such as gfx942, gfx90a or sm_90")->required();
  }

  int run() override {
    shared_.require_database();
    const DeviceInfo& device = architecture(arch_).typical;
    const tuner::TuningJob job = shared_.job();
    shared_.prepare(job, device);
    print_reports(job, {tuner::predict(job, device)});
    return 0;
  }

 private:
  TuningFlags shared_;
  std::string arch_;
};

}  // namespace

std::unique_ptr<Command> compile_command(CLI::App& app) { return std::make_unique<Compile>(app); }

}  // namespace gemmsmith::cli
