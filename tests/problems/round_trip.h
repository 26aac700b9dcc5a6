#pragma once

#include <algorithm>

#include "problems/logs/export.h"
#include "problems/logs/read_log.h"

namespace gemmsmith::test {

inline bool same_calls(const Workload& left, const Workload& right) {
  return std::ranges::equal(left.entries, right.entries, [](const WorkloadEntry& a, const WorkloadEntry& b) {
    return a.problem == b.problem && a.calls == b.calls;
  });
}

/// Whether the export of `workload` reads back to the same calls, with nothing skipped, changed or assumed.
inline bool survives_export(const Workload& workload, logs::ExportFormat format) {
  const logs::Reading again = logs::read_text("export", export_workload(workload, format));
  return again.notes.empty() && same_calls(workload, again.workload);
}

}  // namespace gemmsmith::test
