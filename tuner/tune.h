// Tuning from end to end: workloads and devices in, a database out.
#pragma once

#include <atomic>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "problems/workload.h"
#include "tuner/goals.h"
#include "tuner/search/cover.h"
#include "tuner/search/lab.h"
#include "tuner/workers/fleet.h"

namespace gemmsmith::tuner {

struct TuningJob {
  std::string database;
  std::vector<Workload> workloads;
  Goals goals;
  /// Thread-safe, and fastest first.
  std::function<std::vector<Candidate>(const Problem&, Math, const DeviceInfo&)> candidates;
  /// Called often, from any thread.
  std::function<void(const DeviceInfo&, const Progress&)> show;
  /// Once set, the job saves what it has and ends.
  const std::atomic<bool>* stop = nullptr;
};

/// The trials of one kernel that failed in the same way.
struct FailureGroup {
  Measurement first;
  std::set<Problem> problems;
};

/// How one shape stands in one math mode.
struct ShapeReport {
  Problem problem;
  Math math = Math::ieee;
  double calls = 0;
  std::optional<Winner> winner;  ///< Without one, the selector predicts.
  bool has_candidates = true;
};

/// What came of a job on one kind of device.
struct Report {
  DeviceInfo device;
  Versions versions;
  std::string vendor_handicap;  ///< See Vendor::handicap.
  int cards = 0;
  std::vector<ShapeReport> rows;
  size_t already_tuned = 0;  ///< Shapes.
  size_t left_out = 0;       ///< Shapes that the budget kept out of the search, and so of `rows`.
  size_t unfinished = 0;     ///< Shapes that a later run would search again.
  size_t too_long = 0;       ///< Those of them that would each outlast the whole budget.
  size_t trials = 0;         ///< Candidates tried.
  Loss loss;                 ///< Of the kernel set.
  std::vector<FailureGroup> failures;
  std::vector<std::string> algorithm_failures;  ///< Of the vendor's.
  bool fallbacks_stored = true;
  bool interrupted = false;
};

/// Each kind of device tunes every shape, and cards of one kind share the work.
std::vector<Report> tune(const TuningJob& job, const Cards& cards);

/// With no device: compiles and stores the cost model's picks. Measured winners stay.
Report predict(const TuningJob& job, const DeviceInfo& device);

}  // namespace gemmsmith::tuner
