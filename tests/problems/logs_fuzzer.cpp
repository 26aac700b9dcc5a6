// Any bytes are either refused with an InputError, or give valid problems that survive every export.
#include <cstdint>
#include <cstdlib>

#include "base/error.h"
#include "tests/problems/round_trip.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace gemmsmith;
  constexpr size_t kMostExported = 20;
  // The length chooses the options, and whether the name is that of an aiter list.
  const logs::Options options{
      .skip_bad_lines = size % 2 == 0, .tokens = {1, 24}, .tensor_parallel = size % 7 == 0 ? 4 : 1};
  Workload workload;
  try {
    workload =
        logs::read_text(size % 5 == 0 ? "a8w8_blockscale_tuned_gemm.csv" : "fuzz", {data, size}, options)
            .workload;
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
