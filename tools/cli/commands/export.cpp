#include "problems/logs/export.h"

#include <fmt/core.h>

#include "tools/cli/arguments.h"

namespace gemmsmith::cli {

int export_command(const Arguments& args) {
  const Workload workload = args.input.merged();
  const auto format = *from_name<logs::ExportFormat>(args.format);
  for (const std::string& warning : export_warnings(workload, format))
    fmt::print(stderr, "warning: {}\n", warning);
  fmt::print("{}", export_workload(workload, format));
  return 0;
}

}  // namespace gemmsmith::cli
