// What the search asks of a device, and what it gets back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "solutiondb/records.h"
#include "tuner/measure/vendor_algorithms.h"

namespace gemmsmith::tuner {

struct BatchEntry {
  Solution solution;
  double expected_us = 0;  ///< Sizes its samples and its deadline.
  bool check = false;      ///< Time it only if its output is right.
};

/// Solutions whose samples are interleaved. Clocks drift, so times compare only within one batch.
struct Batch {
  Problem problem;
  std::vector<BatchEntry> entries;
  Effort effort;  ///< With no samples, entries are only checked.
  bool vendor = false;
  std::optional<Algorithm> pick;  ///< Is timed with the vendor's default.
  /// In place of entries: seek the fastest of the vendor's algorithms.
  std::optional<AlgorithmQuery> algorithms;
};

struct Failure {
  Outcome outcome = Outcome::faulted;
  std::string detail;
  std::string kernel;  ///< The one at fault, where that is known.
};

/// What came of one entry.
struct Trial {
  Solution solution;  ///< Compiled, as far as it would.
  std::optional<Failure> failure;
  Timing timing;
  std::optional<double> error;  ///< Norm-wise. Set if it was checked and found right.
};

/// As far as the vendor has such routines. See Evidence.
struct VendorTimings {
  std::optional<Timing> usual, lt, pick;
};

struct BatchResult {
  std::vector<Trial> trials;  ///< One for each entry.
  VendorTimings vendor;
  AlgorithmResult algorithms;
  /// The problem itself could not be set up, and nothing was tried.
  std::optional<Failure> failure;
};

/// A device can no longer be used. Its work can go to another.
struct CardLost : Error {
  using Error::Error;
};

}  // namespace gemmsmith::tuner
