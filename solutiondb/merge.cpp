// `merge_into`: which of two rows with one key stays.
#include <algorithm>
#include <tuple>

#include "solutiondb/contents.h"
#include "solutiondb/documents.h"

namespace gemmsmith {
namespace {

/// Keeps one record for each `key`: the one of the highest `rank`.
template <class Record, class Key>
void unite(std::vector<Record>& kept, std::vector<Record> others, const Key& key, const auto& rank) {
  std::map<std::decay_t<std::invoke_result_t<Key, const Record&>>, size_t> places;
  for (size_t i = 0; i < kept.size(); ++i) places.emplace(std::invoke(key, kept[i]), i);
  for (Record& other : others) {
    const auto [place, is_new] = places.emplace(std::invoke(key, other), kept.size());
    if (is_new) {
      kept.push_back(std::move(other));
    } else if (rank(kept[place->second]) < rank(other)) {
      kept[place->second] = std::move(other);
    }
  }
}

void unite_winners(std::vector<Winner>& kept, std::vector<Winner> others) {
  unite(
      kept, std::move(others), [](const Winner& winner) { return std::pair(winner.problem, winner.math); },
      [](const Winner& winner) {
        const Evidence& e = winner.evidence;
        return std::tuple(winner.measured, !winner.measured && winner.checked, has_stale_speedup(winner),
                          e.date, -e.time_us, identity_of(winner.solution), document_of(e));
      });
}

void unite_measurements(std::vector<Measurement>& kept, std::vector<Measurement> others) {
  unite(
      kept, std::move(others),
      [](const Measurement& trial) {
        return std::tuple(trial.problem, identity_of(trial.solution), trial.versions);
      },
      // A failure is never forgotten; else the more thorough trial stays.
      [](const Measurement& trial) {
        return std::tie(trial.outcome, trial.checked, trial.samples, trial.time_us, trial.detail);
      });
}

auto rank_of_workload(const Workload& workload) {
  std::vector<std::tuple<Problem, int64_t, int64_t, std::string>> entries;
  entries.reserve(workload.entries.size());
  for (const WorkloadEntry& entry : workload.entries) {
    entries.emplace_back(entry.problem, entry.calls, entry.records, document_of(entry.recorded));
  }
  return std::pair(workload.date, entries);
}

}  // namespace

void merge_into(Catalog& merged, Catalog other) {
  if (document_of(merged.device) < document_of(other.device)) merged.device = other.device;
  unite_winners(merged.winners, std::move(other.winners));
  unite_winners(merged.runners_up, std::move(other.runners_up));
  unite(merged.fallbacks, std::move(other.fallbacks), &Solution::name, [](const Solution& fallback) {
    return std::pair(fallback.main_kernel().compiler, identity_of(fallback));
  });
  unite(merged.pins, std::move(other.pins), &Pin::problem,
        [](const Pin& pin) { return std::pair(pin.date, pin.solution ? identity_of(*pin.solution) : ""); });
}

void merge_into(Contents& merged, Contents other) {
  unite(merged.workloads, std::move(other.workloads), &Workload::name, rank_of_workload);
  unite(
      merged.compiled_kernels, std::move(other.compiled_kernels),
      [](const KernelPtr& kernel) { return std::tuple(kernel->info.name, kernel->arch, kernel->id); },
      [](const KernelPtr& kernel) { return std::pair(!kernel->source.empty(), document_of(kernel->info)); });

  merged.folded_models.merge(other.folded_models);
  for (Contents::OfDevice& part : other.devices) {
    const auto kept = std::ranges::find_if(merged.devices, [&part](const Contents::OfDevice& known) {
      return known.catalog.device.same_kind(part.catalog.device);
    });
    if (kept == merged.devices.end()) {
      merged.devices.push_back(std::move(part));
      continue;
    }
    if (kept->catalog.device.model != part.catalog.device.model)
      merged.folded_models.insert(std::minmax(kept->catalog.device.model, part.catalog.device.model));
    merge_into(kept->catalog, std::move(part.catalog));
    unite_winners(kept->bests, std::move(part.bests));
    unite_measurements(kept->measurements, std::move(part.measurements));
  }
}

}  // namespace gemmsmith
