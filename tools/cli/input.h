#pragma once

#include <vector>

#include "problems/workload.h"

namespace gemmsmith::cli {

/// INPUT: logs, `--size` sweeps or rocblas-bench's own flags, narrowed by `--op`, `--type` and `--top`.
class Input {
 public:
  /// Whether the user gave any.
  [[nodiscard]] bool given() const;
  /// One workload for each log. Notes on what was skipped or assumed go to standard error.
  [[nodiscard]] std::vector<Workload> workloads() const;
  /// All of them as one.
  [[nodiscard]] Workload merged() const;
};

}  // namespace gemmsmith::cli
