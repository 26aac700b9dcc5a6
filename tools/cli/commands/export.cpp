#include "problems/logs/export.h"

#include <fmt/core.h>

#include "tools/cli/command.h"
#include "tools/cli/input.h"

namespace gemmsmith::cli {
namespace {

class Export : public Command {
 public:
  explicit Export(CLI::App& app)
      : Command(app, "Write the distinct problems of logs in another format",
                "gemmsmith export app.log --top 20 --format rocblas-bench > heaviest.sh") {
    app.add_option("--format", format_, "What to write to standard output")
        ->check(one_of<logs::ExportFormat>())
        ->capture_default_str();
    input_.add_to(app);
  }

  int run() override {
    const Workload workload = input_.merged();
    const auto format = *from_name<logs::ExportFormat>(format_);
    for (const std::string& warning : export_warnings(workload, format))
      fmt::print(stderr, "warning: {}\n", warning);
    fmt::print("{}", export_workload(workload, format));
    return 0;
  }

 private:
  Input input_;
  std::string format_ = "csv";
};

}  // namespace

std::unique_ptr<Command> export_command(CLI::App& app) { return std::make_unique<Export>(app); }

}  // namespace gemmsmith::cli
