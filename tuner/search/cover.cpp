#include "tuner/search/cover.h"

#include <algorithm>
#include <optional>

namespace gemmsmith::tuner {
namespace {

/// An item that no member serves counts as this many times slower.
constexpr double kUnserved = 1e6;
/// Kernels are removed only within this part of the tolerances, so that a little noise does not add them
/// back.
constexpr double kMargin = 0.9;
/// Replacing every incumbent, each of which takes a check, weighs as much as this loss.
constexpr double kChangeCost = 0.03;

bool is_tolerable(const Loss& loss) {
  return loss.workload <= kWorkloadTolerance && loss.shape <= kShapeTolerance;
}

double best_of(const CoverItem& item) { return item.options.front().time_us; }

std::map<int, double> totals_of(const std::vector<CoverItem>& items, const std::vector<double>& times_us) {
  std::map<int, double> totals;
  for (size_t i = 0; i < items.size(); ++i) {
    for (const auto& [workload, calls] : items[i].calls) totals[workload] += calls * times_us[i];
  }
  return totals;
}

std::map<int, double> best_totals_of(const std::vector<CoverItem>& items) {
  std::vector<double> bests(items.size());
  std::ranges::transform(items, bests.begin(), best_of);
  return totals_of(items, bests);
}

class Coverer {
 public:
  Coverer(const std::vector<CoverItem>& items, const std::set<int>& start)
      : items_(items), best_totals_(best_totals_of(items)) {
    int kernels = 0;
    for (const CoverItem& item : items) {
      for (const CoverOption& option : item.options) kernels = std::max(kernels, option.kernel + 1);
    }
    member_.resize(kernels);
    for (const int kernel : start) {
      if (kernel < kernels) member_[kernel] = 1;
    }
  }

  void grow() {
    for (auto now = times(); !is_tolerable(loss_of(items_, now)); now = times()) {
      std::set<int> fast_enough;
      for (const auto& [workload, total] : totals_of(items_, now)) {
        if (total <= best_totals_.at(workload) * (1 + kWorkloadTolerance)) fast_enough.insert(workload);
      }
      std::vector<double> gains(member_.size());
      for (size_t i = 0; i < items_.size(); ++i) {
        const double share = share_of(items_[i], fast_enough), before = harm(items_[i], share, now[i]);
        for (const CoverOption& option : items_[i].options) {
          if (option.time_us >= now[i]) break;
          gains[option.kernel] += before - harm(items_[i], share, option.time_us);
        }
      }
      const auto best = std::ranges::max_element(gains);
      if (*best <= 0) return;  // Only rounding is left.
      member_[best - gains.begin()] = 1;
    }
  }

  /// Removes the least missed members until only `fewest` are left, but none whose loss `is_too_dear`. One
  /// that cannot go is not tried again, as removing others only makes it more needed.
  void prune(size_t fewest, bool (*is_too_dear)(const Loss& before, const Loss& after)) {
    std::set<int> needed;
    while (const auto kernel = least_missed(needed)) {
      if (members().size() <= fewest) return;
      const Loss before = loss_of(items_, times());
      member_[*kernel] = 0;
      if (!is_too_dear(before, loss_of(items_, times()))) continue;
      member_[*kernel] = 1;
      needed.insert(*kernel);
    }
  }

  /// Every item gets its fastest member, and then as many as the tolerances allow keep their incumbent.
  [[nodiscard]] Cover assign() const {
    std::vector<CoverOption> assigned;
    std::vector<std::pair<double, size_t>> changes;
    for (size_t i = 0; i < items_.size(); ++i) {
      const CoverItem& item = items_[i];
      assigned.push_back(*fastest(item));
      if (item.incumbent < 0) continue;
      const CoverOption& incumbent = item.options[item.incumbent];
      if (member_[incumbent.kernel] == 0 || incumbent.time_us > best_of(item) * (1 + kShapeTolerance))
        continue;
      changes.emplace_back(share_of(item) * (incumbent.time_us - assigned[i].time_us), i);
    }
    std::ranges::sort(changes);
    std::map<int, double> totals = totals_of(items_, times());
    for (const auto& [harm, i] : changes) {
      const CoverOption& incumbent = items_[i].options[items_[i].incumbent];
      const double extra_us = incumbent.time_us - assigned[i].time_us;
      const auto affords = [&](const auto& entry) {
        return totals[entry.first] + entry.second * extra_us <=
               best_totals_.at(entry.first) * (1 + kWorkloadTolerance);
      };
      if (!std::ranges::all_of(items_[i].calls, affords)) continue;
      for (const auto& [workload, calls] : items_[i].calls) totals[workload] += calls * extra_us;
      assigned[i] = incumbent;
    }
    return {members(), assigned};
  }

 private:
  [[nodiscard]] std::set<int> members() const {
    std::set<int> kernels;
    for (int kernel = 0; kernel < std::ssize(member_); ++kernel) {
      if (member_[kernel] != 0) kernels.insert(kernel);
    }
    return kernels;
  }

  [[nodiscard]] const CoverOption* fastest(const CoverItem& item, int without = -1) const {
    for (const CoverOption& option : item.options) {
      if (member_[option.kernel] != 0 && option.kernel != without) return &option;
    }
    return nullptr;
  }

  static double time_of(const CoverItem& item, const CoverOption* option) {
    return option != nullptr ? option->time_us : kUnserved * best_of(item);
  }

  [[nodiscard]] std::vector<double> times() const {
    std::vector<double> times_us;
    times_us.reserve(items_.size());
    for (const CoverItem& item : items_) times_us.push_back(time_of(item, fastest(item)));
    return times_us;
  }

  /// How much a microsecond more on this item slows the workloads not `ignored`, as a part of their time.
  [[nodiscard]] double share_of(const CoverItem& item, const std::set<int>& ignored = {}) const {
    double share = 0;
    for (const auto& [workload, calls] : item.calls) {
      if (calls > 0 && !ignored.contains(workload)) share += calls / best_totals_.at(workload);
    }
    return share;
  }

  /// What the cover minimises: the item's share of the time, plus a penalty if it is beyond the shape
  /// tolerance.
  [[nodiscard]] double harm(const CoverItem& item, double share, double time_us) const {
    const double slowdown = time_us / best_of(item);
    const double beyond = slowdown - 1 > kShapeTolerance ? slowdown / static_cast<double>(items_.size()) : 0;
    return share * time_us + beyond;
  }

  [[nodiscard]] std::optional<int> least_missed(const std::set<int>& needed) const {
    std::vector<double> missed(member_.size());
    for (const CoverItem& item : items_) {
      const CoverOption* first = fastest(item);
      const double share = share_of(item);
      missed[first->kernel] +=
          harm(item, share, time_of(item, fastest(item, first->kernel))) - harm(item, share, first->time_us);
      if (item.incumbent >= 0)
        missed[item.options[item.incumbent].kernel] += kChangeCost / static_cast<double>(items_.size());
    }
    std::optional<int> least;
    for (const int kernel : members()) {
      if (!needed.contains(kernel) && (!least || missed[kernel] < missed[*least])) least = kernel;
    }
    return least;
  }

  const std::vector<CoverItem>& items_;
  std::map<int, double> best_totals_;
  std::vector<char> member_;  ///< By kernel.
};

}  // namespace

Cover cover(const std::vector<CoverItem>& items, const std::set<int>& kernels, size_t limit) {
  Coverer coverer(items, kernels);
  coverer.grow();
  coverer.prune(0, [](const Loss& before, const Loss& after) {
    return after.workload > std::max(before.workload, kMargin * kWorkloadTolerance) ||
           after.shape > std::max(before.shape, kMargin * kShapeTolerance);
  });
  if (limit != 0)
    coverer.prune(limit, [](const Loss&, const Loss& after) { return after.shape >= kUnserved / 2; });
  return coverer.assign();
}

Loss loss_of(const std::vector<CoverItem>& items, const std::vector<double>& times_us) {
  Loss loss;
  for (size_t i = 0; i < items.size(); ++i) {
    loss.shape = std::max(loss.shape, times_us[i] / best_of(items[i]) - 1);
  }
  const std::map<int, double> best_totals = best_totals_of(items);
  for (const auto& [workload, total] : totals_of(items, times_us)) {
    if (total > 0) loss.workload = std::max(loss.workload, total / best_totals.at(workload) - 1);
  }
  return loss;
}

}  // namespace gemmsmith::tuner
