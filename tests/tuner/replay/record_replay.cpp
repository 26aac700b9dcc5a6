// record_replay DATABASE OUT.gz: turns what `gemmsmith tune --exhaustive` measured into test data.
#include <fmt/core.h>

#include "solutiondb/store.h"
#include "tests/tuner/replay/recording.h"

namespace gemmsmith::test {
namespace {

/// Shapes whose search was cut short are left out, as their best is not known.
Recording recording_of(const Store& store) {
  Recording recording{store.devices().at(0)};
  std::map<Problem, int64_t> calls;
  for (const Workload& workload : store.workloads()) {
    for (const WorkloadEntry& entry : workload.entries) calls[entry.problem] += entry.calls;
  }
  for (const Winner& winner : store.catalog(recording.device).winners) {
    if (!winner.evidence.search.empty()) recording.shapes[winner.problem].calls = calls[winner.problem];
  }
  for (const Measurement& row : store.measurements(recording.device)) {
    const auto shape = recording.shapes.find(row.problem);
    if (row.outcome != Outcome::timed || shape == recording.shapes.end()) continue;
    shape->second.timings.push_back({row.solution, row.time_us});
  }
  return recording;
}

}  // namespace
}  // namespace gemmsmith::test

int main(int argc, char** argv) try {
  if (argc != 3) throw gemmsmith::Error("usage: record_replay DATABASE OUT.gz");
  const auto recording = gemmsmith::test::recording_of(gemmsmith::Store::open_for_reading(argv[1]));
  gemmsmith::test::write_recording(recording, argv[2]);
  fmt::print("{} shapes\n", recording.shapes.size());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
