#include "problems/logs/export.h"

#include <fmt/core.h>

#include "tools/cli/flags.h"

namespace gemmsmith::cli {

int export_command(const Flags& flags) {
  const Workload workload = flags.input.merged();
  const auto format = *from_name<logs::ExportFormat>(flags.format);
  for (const std::string& warning : export_warnings(workload, format))
    fmt::print(stderr, "warning: {}\n", warning);
  fmt::print("{}", export_workload(workload, format));
  return 0;
}

}  // namespace gemmsmith::cli
