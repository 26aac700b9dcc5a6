// The closing tables of commands that time a workload.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "problems/workload.h"
#include "runtime/selection/decision.h"

namespace gemmsmith::cli {

/// One timed problem.
struct Score {
  Problem problem;
  int64_t calls = 0;
  double time_us = 0;
  double floor_us = 0;
  std::optional<double> vendor_us, vendor_best_us;
  std::string kernel;
  std::vector<RecordedSpeed> recorded;
  double spread = 0;  ///< The relative uncertainty of the ratio to the vendor, or of the time alone.
  /// What the drop-in would do on a GPU, and the time of whatever it would run.
  std::optional<Fate> fate;
  std::optional<double> dropin_us;
};

/// Ratios of a baseline's time over ours.
struct Speedup {
  double weighted_total = 0;  ///< Of the sums of calls x time.
  double geometric_mean = 0;
  double worst = 0;
  const Score* worst_score = nullptr;
};

/// Over the scores that have that baseline; nothing if none has.
std::optional<Speedup> speedup_over(std::optional<double> Score::*baseline, const std::vector<Score>& scores);

/// The labels of the speeds that a log recorded, in order of appearance. Rows have a member `recorded`.
template <class Row>
std::vector<std::string> recorded_labels(const std::vector<Row>& rows) {
  std::vector<std::string> labels;
  for (const Row& row : rows) {
    for (const RecordedSpeed& speed : row.recorded) {
      if (std::ranges::count(labels, speed.label) == 0) labels.push_back(speed.label);
    }
  }
  return labels;
}

/// The speeds under those labels, with an empty cell for each that is absent.
std::vector<std::string> recorded_cells(const std::vector<RecordedSpeed>& speeds,
                                        const std::vector<std::string>& labels);

/// The row of a summary that the problem counts in, such as "gemm bf16 +gelu".
std::string kind_of(const Problem& problem);

double gflops(const Problem& problem, double time_us);

/// The `shown` problems with the most calls x time. Then speed and speed-ups, in all and for each operation
/// and type if there are several; then the drop-in's.
void print_scores(const std::vector<Score>& scores, size_t shown);

/// A warning that counts the noisy scores and names the noisiest; "" if there are none.
std::string noise_warning(const std::vector<Score>& scores);

}  // namespace gemmsmith::cli
