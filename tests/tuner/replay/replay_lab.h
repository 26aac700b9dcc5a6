#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <random>
#include <set>

#include "tests/tuner/replay/recording.h"
#include "tuner/search/cover.h"
#include "tuner/search/search.h"

namespace gemmsmith::test {

/// Answers the search from a recording, with noise on each sample and a clock that drifts between batches.
/// Estimates come from today's cost model. It remembers what was stored, as a database would.
class ReplayLab final : public tuner::Lab {
 public:
  explicit ReplayLab(const Recording& recording, unsigned seed = 1);

  /// One whole search of the recording's shapes, or of `workloads`, from what earlier ones stored.
  void tune(const tuner::Goals& goals = {}, std::vector<Workload> workloads = {});

  /// What the winners, or the fastest that the search came across, lose to the recording's bests.
  [[nodiscard]] tuner::Loss loss_of_winners(Math math) const { return loss_of(winners, math); }
  [[nodiscard]] tuner::Loss loss_of_bests(Math math) const { return loss_of(bests, math); }
  [[nodiscard]] std::set<std::string> kernels_served() const;

  tuner::Facilities setting;
  /// What each new kernel that the search requests takes from the budget. Nobody waits for it.
  std::chrono::seconds compile_time{0};
  /// Decides whether a solution fails. It may throw.
  std::function<std::optional<tuner::Failure>(int card, const Problem&, const Solution&)> mischief;
  /// Called before each batch, while other cards may run theirs.
  std::function<void(int card)> before_batch;
  /// Recordings hold no vendor times, so there are none unless a test supplies them.
  std::function<double(const Problem&)> vendor_us, pick_us;
  double vendor_spread = 0;
  int algorithms = 16;  ///< All that the vendor has for a problem.
  bool cuts_algorithms_short = false;

  using Winners = std::map<std::pair<Problem, Math>, Winner>;
  Winners winners, bests, runners_up;
  std::map<std::pair<Problem, std::string>, Measurement> measurements;

  /// What the latest search spent.
  struct Spent {
    size_t ranked = 0, candidates = 0, checks = 0, batches = 0;
    double timing_us = 0;
    std::set<std::string> compiled;
    std::map<Problem, std::set<int>> cards;
    std::map<Problem, AlgorithmQuery> queries;
  } spent;

  [[nodiscard]] const tuner::Facilities& facilities() const override { return setting; }
  std::vector<Candidate> candidates(const Problem& problem, Math math) override;
  std::string identity(const Kernel& kernel) override { return kernel.id; }
  KernelPtr renewed(const KernelPtr& kernel) override { return kernel; }
  void request(const Solution& solution) override;
  tuner::Trial build(const Solution& solution) override { return {solution}; }
  tuner::BatchResult run(int card, const tuner::Batch& batch) override;
  void record(tuner::Findings findings) override;
  void show(const tuner::Progress& /*progress*/) override {}

 private:
  [[nodiscard]] tuner::Loss loss_of(const Winners& chosen, Math math) const;

  const Recording& recording_;
  Stopwatch* budget_clock_ = nullptr;  ///< While a search runs.
  std::recursive_mutex mutex_;
  std::mt19937 random_;
};

}  // namespace gemmsmith::test
