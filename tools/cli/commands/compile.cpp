// gemmsmith compile: a database of the cost model's picks, for a GPU that need not be there.

#include "codegen/architecture.h"
#include "tools/cli/tuning.h"

namespace gemmsmith::cli {
namespace {

class Compile final : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"compile", "Store the cost model's picks for an architecture, with no GPU",
            "gemmsmith compile app.log --db app.db --arch gfx942"};
  }
  std::vector<Flag> flags() override {
    std::vector<Flag> all = shared_.flags();
    all.push_back({"--arch", &arch_, "Such as gfx942, gfx90a or sm_90", true});
    return all;
  }
  Input* input() override { return &shared_.input(); }

  int run() override {
    shared_.require_database();
    const DeviceInfo& device = architecture(arch_).typical;
    const tuner::Job job = shared_.job();
    shared_.prepare(job, device);
    print_reports(job, {tuner::predict(job, device)});
    return 0;
  }

 private:
  TuningFlags shared_;
  std::string arch_;
};

}  // namespace

std::unique_ptr<Command> compile_command() { return std::make_unique<Compile>(); }

}  // namespace gemmsmith::cli
