// Any bytes are either refused with an InputError, or give valid problems that survive every export.
#include <cstdint>
#include <cstdlib>

#include "base/error.h"
#include "tests/problems/round_trip.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace gemmsmith;
  constexpr size_t kMostExported = 20;
  Workload workload;
  try {
    workload = logs::read_text("fuzz", {data, size}, {.skip_bad_lines = size % 2 == 0}).workload;
  } catch (const InputError&) {
    return 0;
  }
  for (const WorkloadEntry& entry : workload.entries) {
    if (why_invalid(entry.problem) || entry.problem != canonical(entry.problem) || entry.calls < 1)
      std::abort();
  }
  workload.entries.resize(std::min(workload.entries.size(), kMostExported));
  const auto format = static_cast<logs::ExportFormat>(size % spellings(logs::ExportFormat{}).size());
  if (!test::survives_export(workload, format)) std::abort();
  return 0;
}
