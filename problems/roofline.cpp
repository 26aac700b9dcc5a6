#include "problems/roofline.h"

#include <algorithm>
#include <utility>

namespace gemmsmith {

// Round figures near those of an H100 and an MI300X. Only their ratios matter.
double roofline_us(const Problem& problem) {
  constexpr double kLaunchUs = 2, kBytesPerUs = 3e6;
  constexpr double kWideFlopsPerUs = 60e6, kHalfFlopsPerUs = 800e6;
  // Matrix units double their rate as the inputs halve.
  const bool on_fast_units = is_narrow(problem.type) || problem.compute == Compute::tf32;
  const double rate =
      on_fast_units ? kHalfFlopsPerUs * 16 / info_of(real_of(problem.type)).bits : kWideFlopsPerUs;
  return kLaunchUs + std::max(flops(problem) / rate, least_bytes(problem) / kBytesPerUs);
}

double weight_of(const WorkloadEntry& entry) {
  return roofline_us(entry.problem) * static_cast<double>(entry.calls);
}

void sort_heaviest_first(std::vector<WorkloadEntry>& entries) {
  std::vector<std::pair<double, WorkloadEntry*>> ranks;
  ranks.reserve(entries.size());
  for (WorkloadEntry& entry : entries) ranks.emplace_back(-weight_of(entry), &entry);
  std::ranges::sort(ranks, {}, [](const auto& rank) {
    return std::pair<double, const Problem&>(rank.first, rank.second->problem);
  });
  std::vector<WorkloadEntry> sorted;
  sorted.reserve(entries.size());
  for (const auto& [weight, entry] : ranks) sorted.push_back(std::move(*entry));
  entries = std::move(sorted);
}

}  // namespace gemmsmith
