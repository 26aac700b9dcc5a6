#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "problems/problem.h"

namespace gemmsmith {

/// A speed that a log recorded, on other hardware.
struct RecordedSpeed {
  std::string label;
  double gflops = 0;

  bool operator==(const RecordedSpeed&) const = default;
};

struct WorkloadEntry {
  Problem problem;      ///< Canonical and valid.
  int64_t calls = 0;    ///< Its weight.
  int64_t records = 0;  ///< How many records of the log named it.
  std::vector<RecordedSpeed> recorded;
};

/// The distinct problems of an application, heaviest first: see roofline.h.
struct Workload {
  std::string name;
  std::vector<WorkloadEntry> entries;
  std::string date;  ///< When it was stored, if it comes from a database or an export.
};

}  // namespace gemmsmith
