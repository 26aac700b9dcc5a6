// record_replay OUT.gz IN...: turns what `gemmsmith tune --exhaustive` measured into test data.
// Each input is a database or an earlier recording, which may be OUT itself.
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

/// Of two shapes that are the same, or two kernels of one name, the later stays.
Recording merged(const std::vector<std::string>& paths) {
  Recording all;
  std::map<std::string, KernelPtr> kernels;
  for (const std::string& path : paths) {
    Recording part =
        path.ends_with(".gz") ? read_recording(path) : recording_of(Store::open_for_reading(path));
    if (!all.shapes.empty() && !all.device.same_kind(part.device))
      throw Error(path + " is of another device");
    all.device = part.device;
    for (auto& [problem, shape] : part.shapes) {
      for (const Recording::Timed& timed : shape.timings) {
        for (const auto& [role, kernel] : timed.solution.kernels) kernels[kernel->info.name] = kernel;
      }
      all.shapes[problem] = std::move(shape);
    }
  }
  for (auto& [problem, shape] : all.shapes) {
    for (Recording::Timed& timed : shape.timings) {
      for (auto& [role, kernel] : timed.solution.kernels) kernel = kernels.at(kernel->info.name);
    }
  }
  return all;
}

}  // namespace
}  // namespace gemmsmith::test

int main(int argc, char** argv) try {
  if (argc < 3 || !std::string_view(argv[1]).ends_with(".gz"))
    throw gemmsmith::Error("usage: record_replay OUT.gz IN...");
  const auto recording = gemmsmith::test::merged({argv + 2, argv + argc});
  gemmsmith::test::write_recording(recording, argv[1]);
  fmt::print("{} shapes\n", recording.shapes.size());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
