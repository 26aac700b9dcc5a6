#include "problems/logs/export.h"

#include <fmt/core.h>

#include "tools/cli/command.h"
#include "tools/cli/input.h"

namespace gemmsmith::cli {

void export_command(Command& command) {
  command.describe("Write the distinct problems of logs in another format",
                   "gemmsmith export app.log --top 20 --format rocblas-bench > heaviest.sh");
  const std::string& format_name =
      command.choice("--format", "What to write to standard output", kSpellings<logs::ExportFormat>, "csv");
  const auto& input = command.make<Input>(command);
  command.run = [&] {
    const Workload workload = input.merged();
    const auto format = *from_name<logs::ExportFormat>(format_name);
    for (const std::string& warning : export_warnings(workload, format))
      fmt::print(stderr, "warning: {}\n", warning);
    fmt::print("{}", export_workload(workload, format));
    return 0;
  };
}

}  // namespace gemmsmith::cli
