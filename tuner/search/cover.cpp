#include "tuner/search/cover.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace gemmsmith::tuner {
namespace {

/// A demand that no member serves counts as this many times slower.
constexpr double kUnserved = 1e6;
/// Kernels are removed only within this part of the tolerances, so that a little noise does not add them
/// back.
constexpr double kMargin = 0.9;
/// Replacing every held offer, each of which takes a check, weighs as much as this loss.
constexpr double kUpheaval = 0.03;

bool within(const Loss& loss, double margin) {
  return loss.workload <= margin * kWorkloadTolerance && loss.shape <= margin * kShapeTolerance;
}

double best_of(const Demand& demand) { return demand.offers.front().time_us; }

std::map<int, double> totals_of(const std::vector<Demand>& demands, const std::vector<double>& times_us) {
  std::map<int, double> totals;
  for (size_t i = 0; i < demands.size(); ++i) {
    for (const auto& [workload, calls] : demands[i].calls) totals[workload] += calls * times_us[i];
  }
  return totals;
}

std::vector<double> bests_of(const std::vector<Demand>& demands) {
  std::vector<double> bests(demands.size());
  std::ranges::transform(demands, bests.begin(), best_of);
  return bests;
}

class Coverer {
 public:
  Coverer(const std::vector<Demand>& demands, const std::set<int>& start)
      : demands_(demands), best_totals_(totals_of(demands, bests_of(demands))) {
    int kernels = 0;
    for (const Demand& demand : demands) {
      for (const Offer& offer : demand.offers) kernels = std::max(kernels, offer.kernel + 1);
    }
    member_.resize(kernels);
    for (const int kernel : start) {
      if (kernel < kernels) member_[kernel] = 1;
    }
  }

  void grow() {
    for (auto now = times(); !within(loss_of(demands_, now), 1); now = times()) {
      const std::map<int, double> totals = totals_of(demands_, now);
      const auto too_slow = [&](int workload) {
        return totals.at(workload) > best_totals_.at(workload) * (1 + kWorkloadTolerance);
      };
      std::vector<double> gains(member_.size());
      for (size_t i = 0; i < demands_.size(); ++i) {
        const double share = share_of(demands_[i], too_slow), before = harm(demands_[i], share, now[i]);
        for (const Offer& offer : demands_[i].offers) {
          if (offer.time_us >= now[i]) break;
          gains[offer.kernel] += before - harm(demands_[i], share, offer.time_us);
        }
      }
      const auto best = std::ranges::max_element(gains);
      if (*best <= 0) return;  // Only rounding is left.
      member_[best - gains.begin()] = 1;
    }
  }

  /// A member that is needed once is needed for good, as removing others only makes it more so.
  void prune(size_t limit) {
    std::set<int> needed;
    while (const auto kernel = least_missed(needed)) {
      const Loss before = loss_of(demands_, times());
      member_[*kernel] = 0;
      const Loss after = loss_of(demands_, times());
      if (after.workload > std::max(before.workload, kMargin * kWorkloadTolerance) ||
          after.shape > std::max(before.shape, kMargin * kShapeTolerance)) {
        member_[*kernel] = 1;
        needed.insert(*kernel);
      }
    }
    for (needed.clear(); limit != 0 && members().size() > limit;) {
      const auto kernel = least_missed(needed);
      if (!kernel) return;
      member_[*kernel] = 0;
      if (loss_of(demands_, times()).shape >= kUnserved / 2) {
        member_[*kernel] = 1;
        needed.insert(*kernel);
      }
    }
  }

  /// Every demand gets its fastest member, and then as many as the tolerances allow get back what they held.
  [[nodiscard]] Cover assign() const {
    std::vector<Offer> assigned;
    std::vector<std::pair<double, size_t>> changes;
    for (size_t i = 0; i < demands_.size(); ++i) {
      const Demand& demand = demands_[i];
      assigned.push_back(*fastest(demand));
      if (demand.held < 0) continue;
      const Offer& held = demand.offers[demand.held];
      if (member_[held.kernel] == 0 || held.time_us > best_of(demand) * (1 + kShapeTolerance)) continue;
      changes.emplace_back(share_of(demand) * (held.time_us - assigned[i].time_us), i);
    }
    std::ranges::sort(changes);
    std::map<int, double> totals = totals_of(demands_, times());
    for (const auto& [harm, i] : changes) {
      const Offer& held = demands_[i].offers[demands_[i].held];
      const double extra_us = held.time_us - assigned[i].time_us;
      const auto affords = [&](const auto& entry) {
        return totals[entry.first] + entry.second * extra_us <=
               best_totals_.at(entry.first) * (1 + kWorkloadTolerance);
      };
      if (!std::ranges::all_of(demands_[i].calls, affords)) continue;
      for (const auto& [workload, calls] : demands_[i].calls) totals[workload] += calls * extra_us;
      assigned[i] = held;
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

  [[nodiscard]] const Offer* fastest(const Demand& demand, int without = -1) const {
    for (const Offer& offer : demand.offers) {
      if (member_[offer.kernel] != 0 && offer.kernel != without) return &offer;
    }
    return nullptr;
  }

  static double time_of(const Demand& demand, const Offer* offer) {
    return offer != nullptr ? offer->time_us : kUnserved * best_of(demand);
  }

  [[nodiscard]] std::vector<double> times() const {
    std::vector<double> times_us;
    times_us.reserve(demands_.size());
    for (const Demand& demand : demands_) times_us.push_back(time_of(demand, fastest(demand)));
    return times_us;
  }

  /// How much a microsecond more on this demand slows the workloads that count, as a part of their time.
  template <class Counts>
  [[nodiscard]] double share_of(const Demand& demand, const Counts& counts) const {
    double share = 0;
    for (const auto& [workload, calls] : demand.calls) {
      if (calls > 0 && counts(workload)) share += calls / best_totals_.at(workload);
    }
    return share;
  }
  [[nodiscard]] double share_of(const Demand& demand) const {
    return share_of(demand, [](int) { return true; });
  }

  /// A shape beyond its tolerance weighs as much as an average one that is twice as slow, and more.
  [[nodiscard]] double harm(const Demand& demand, double share, double time_us) const {
    const double slowdown = time_us / best_of(demand);
    const double beyond =
        slowdown - 1 > kShapeTolerance ? slowdown / static_cast<double>(demands_.size()) : 0;
    return share * time_us + beyond;
  }

  [[nodiscard]] std::optional<int> least_missed(const std::set<int>& needed) const {
    std::vector<double> missed(member_.size());
    for (const Demand& demand : demands_) {
      const Offer* first = fastest(demand);
      const double share = share_of(demand);
      missed[first->kernel] += harm(demand, share, time_of(demand, fastest(demand, first->kernel))) -
                               harm(demand, share, first->time_us);
      if (demand.held >= 0)
        missed[demand.offers[demand.held].kernel] += kUpheaval / static_cast<double>(demands_.size());
    }
    std::optional<int> least;
    for (const int kernel : members()) {
      if (!needed.contains(kernel) && (!least || missed[kernel] < missed[*least])) least = kernel;
    }
    return least;
  }

  const std::vector<Demand>& demands_;
  std::map<int, double> best_totals_;
  std::vector<char> member_;  ///< By kernel.
};

}  // namespace

Cover cover(const std::vector<Demand>& demands, const std::set<int>& kernels, size_t limit) {
  Coverer coverer(demands, kernels);
  coverer.grow();
  coverer.prune(limit);
  return coverer.assign();
}

Loss loss_of(const std::vector<Demand>& demands, const std::vector<double>& times_us) {
  Loss loss;
  for (size_t i = 0; i < demands.size(); ++i) {
    loss.shape = std::max(loss.shape, times_us[i] / best_of(demands[i]) - 1);
  }
  const std::map<int, double> best_totals = totals_of(demands, bests_of(demands));
  for (const auto& [workload, total] : totals_of(demands, times_us)) {
    if (total > 0) loss.workload = std::max(loss.workload, total / best_totals.at(workload) - 1);
  }
  return loss;
}

}  // namespace gemmsmith::tuner
