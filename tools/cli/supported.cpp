#include "tools/cli/supported.h"

#include <fmt/core.h>

#include <map>
#include <string>

#include "base/error.h"
#include "base/text.h"
#include "problems/support.h"

namespace gemmsmith::cli {

std::vector<Workload> only_supported(std::vector<Workload> workloads) {
  for (Workload& workload : workloads) {
    std::map<std::string, int64_t> skipped;
    std::erase_if(workload.entries, [&skipped](const WorkloadEntry& entry) {
      const auto why = why_unsupported(entry.problem);
      if (why) ++skipped[*why];
      return why.has_value();
    });
    for (const auto& [why, count] : skipped) {
      fmt::print(stderr, "{}: skipped {}: {}\n", printable(workload.name), counted(count, "problem"), why);
    }
  }
  std::erase_if(workloads, [](const Workload& workload) { return workload.entries.empty(); });
  if (workloads.empty())
    throw InputError("no problem of the input has kernels; `gemmsmith inspect` lists the problems");
  return workloads;
}

}  // namespace gemmsmith::cli
