#include "problems/logs/entries.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "problems/logs/limits.h"
#include "problems/roofline.h"

namespace gemmsmith::logs {
namespace {

/// A series has one speed for a problem: the best, where several solutions were timed.
void add_speed(std::vector<RecordedSpeed>& speeds, const RecordedSpeed& speed) {
  const auto place = std::ranges::lower_bound(speeds, speed.label, {}, &RecordedSpeed::label);
  if (place != speeds.end() && place->label == speed.label) {
    place->gflops = std::max(place->gflops, speed.gflops);
  } else if (speeds.size() < kMostSpeeds) {
    speeds.insert(place, speed);
  }
}

}  // namespace

void Entries::add(const WorkloadEntry& entry) {
  WorkloadEntry& total = entries_[entry.problem];
  total.problem = entry.problem;
  if (__builtin_add_overflow(total.calls, entry.calls, &total.calls) || total.calls > kMostCalls) {
    throw InputError(fmt::format("{} has more than 10^15 calls", describe(entry.problem)));
  }
  total.records += entry.records;
  for (const RecordedSpeed& speed : entry.recorded) add_speed(total.recorded, speed);
}

void Entries::take(Entries& other) {
  entries_.merge(other.entries_);  // This leaves behind the problems that both have.
  for (const auto& [problem, entry] : std::exchange(other.entries_, {})) add(entry);
}

std::vector<WorkloadEntry> Entries::heaviest_first() const {
  std::vector<WorkloadEntry> entries;
  entries.reserve(entries_.size());
  for (const auto& [problem, entry] : entries_) entries.push_back(entry);
  sort_heaviest_first(entries);
  return entries;
}

}  // namespace gemmsmith::logs
