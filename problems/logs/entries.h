#pragma once

#include <unordered_map>
#include <vector>

#include "problems/workload.h"

namespace gemmsmith::logs {

/// Adds up the calls of equal problems.
class Entries {
 public:
  void add(const WorkloadEntry& entry);
  /// Adds all of `other`, and leaves it empty.
  void take(Entries& other);
  [[nodiscard]] std::vector<WorkloadEntry> heaviest_first() const;

 private:
  std::unordered_map<Problem, WorkloadEntry, ProblemHash> entries_;
};

}  // namespace gemmsmith::logs
