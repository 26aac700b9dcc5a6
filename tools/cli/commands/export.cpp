#include "problems/logs/export.h"

#include <fmt/core.h>

#include "tools/cli/command.h"
#include "tools/cli/input.h"

namespace gemmsmith::cli {
namespace {

class Export : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"export", "Write the distinct problems of logs in another format",
            "gemmsmith export app.log --top 20 --format rocblas-bench > heaviest.sh"};
  }

  std::vector<Flag> flags() override {
    const auto formats = spellings(logs::ExportFormat{});
    return {{.names = "--format",
             .value = &format_,
             .help = "What to write to standard output",
             .choices = std::vector<std::string>(formats.begin(), formats.end())}};
  }

  Input* input() override { return &input_; }

  int run() override {
    fmt::print("{}", logs::export_workload(input_.merged(), *from_name<logs::ExportFormat>(format_)));
    return 0;
  }

 private:
  Input input_;
  std::string format_ = "csv";
};

}  // namespace

std::unique_ptr<Command> export_command() { return std::make_unique<Export>(); }

}  // namespace gemmsmith::cli
