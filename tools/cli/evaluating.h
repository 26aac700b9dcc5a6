// What `bench` and `verify` share.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/flags.h"
#include "tuner/measure/evaluator.h"

namespace gemmsmith::cli {

/// The database's kernels for a device, and a compiler for the workbench's.
struct OpenDatabase {
  explicit OpenDatabase(const Flags& flags);
  [[nodiscard]] Evaluator evaluator() const { return {catalogs, device, *compiler, distribution}; }
  /// For a file of the first release, leaves out the records that its `tune` skipped, as `only_supported`
  /// does.
  [[nodiscard]] std::vector<Workload> within_reach(std::vector<Workload> workloads) const;

  int64_t format;
  std::shared_ptr<Device> device;
  std::vector<Catalog> catalogs;
  std::unique_ptr<Compiler> compiler;
  Distribution distribution;
};

/// Follows a run of evaluations on standard error: progress, and each failure.
class EvaluationLog {
 public:
  explicit EvaluationLog(size_t total) : total_(total) {}

  void add(const Problem& problem, const Evaluation& evaluation);
  /// Such as "373 problems: 370 exact, 2 predicted, 1 failed".
  [[nodiscard]] std::string text() const;
  [[nodiscard]] int exit_status() const { return failed_ == 0 ? 0 : 1; }

 private:
  size_t total_;
  size_t done_ = 0, exact_ = 0, predicted_ = 0, left_out_ = 0, failed_ = 0;
};

}  // namespace gemmsmith::cli
