// The vendor's own algorithms as candidates: listed, timed and checked.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/vendors/algorithms.h"
#include "tuner/measure/workbench.h"

namespace gemmsmith {

/// How many of an Lt library's algorithms are its likeliest.
constexpr int kLikeliestAlgorithms = 8;

/// Which algorithms to time on a problem.
struct AlgorithmQuery {
  bool all = false;                  ///< Else only the likeliest, and those that are `suggested`.
  std::vector<Algorithm> suggested;  ///< As by winning on similar problems.
  double expected_us = 0;
  Effort effort;                  ///< For the fastest few. The rest are ruled out by one sample.
  std::optional<double> seconds;  ///< For ruling them out, under a budget.
};

struct AlgorithmResult {
  int timed = 0;
  std::optional<Pick> fastest;        ///< Of those that passed their check.
  std::vector<std::string> failures;  ///< Of faster ones, for people.
  bool is_cut_short = false;
};

/// As Workbench::time, with nothing in the place of each runner that is empty.
std::vector<std::optional<Timing>> time_those_given(Workbench& workbench, const std::vector<Runner>& runners,
                                                    double expected_us, const Effort& effort);
inline std::optional<double> time_of(const std::optional<Timing>& timing) {
  return timing ? std::optional(timing->time_us) : std::nullopt;
}

/// A vendor's libraries on one device. It must outlive its runners, which bring their own workspace.
class VendorAlgorithms {
 public:
  using Library = std::unique_ptr<blas::AlgorithmLibrary>;

  /// `lt` ranks its algorithms, and `unranked` does not. Either may be null.
  VendorAlgorithms(std::shared_ptr<Device> device, Library lt, Library unranked, Buffer workspace,
                   size_t workspace_bytes);

  /// The first of the Lt library's heuristic, in order.
  std::vector<Runner> likeliest(const Problem& problem, int most = kLikeliestAlgorithms);
  /// What a call to the Lt library gets by default; empty if it has no such routine.
  Runner lt_default(const Problem& problem);
  /// The same, but only for a problem that the classic routines lack, or do worse than the Lt library:
  /// cuBLAS's INT8.
  Runner lt_if_preferred(const Problem& problem);
  /// Empty unless its library confirms it.
  Runner runner_of(const Problem& problem, const Algorithm& algorithm);

  /// The workbench must be set to the problem. `baseline` is the vendor's default.
  AlgorithmResult find_fastest(const Problem& problem, const AlgorithmQuery& query, Workbench& workbench,
                               const Runner& baseline);

 private:
  struct Contender;

  [[nodiscard]] Runner with_workspace(const blas::AlgorithmLibrary& library,
                                      const blas::ConfirmedAlgorithm& algorithm) const;
  std::optional<Contender> contender_of(const Problem& problem, const Algorithm& algorithm);
  std::vector<Algorithm> algorithms_for(const Problem& problem, const AlgorithmQuery& query);
  std::string why_wrong(const Problem& problem, const Contender& contender, Workbench& workbench,
                        const Runner& baseline);

  std::shared_ptr<Device> device_;
  Buffer workspace_;
  size_t workspace_bytes_;
  Library lt_, unranked_;
};

}  // namespace gemmsmith
