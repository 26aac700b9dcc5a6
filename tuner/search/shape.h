// One problem, with all that could run it and all that is known about it.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tuner/search/recipes.h"

namespace gemmsmith::tuner {

/// A Candidate in compact form, as there are millions. The search names one by its place in its shape's list.
struct ShapeCandidate {
  int recipe = 0;
  Settings settings;
  float estimate_us = 0;
};

struct CandidateTiming {
  /// On the scale of the shape's first batch, which later batches are matched to by the entries they share.
  Timing timing;
  bool checked = false;
  std::optional<double> error;  ///< If it was checked in this run.
};

/// A shape's present winner in one math mode.
struct Incumbent {
  int candidate = 0;
  Evidence evidence;
  bool measured = false;
  bool up_to_date = false;  ///< Measured with today's code and versions.
};

/// A value for each math mode.
template <class T>
struct ByMath {
  std::array<T, kAll<Math>.size()> values{};

  T& operator[](Math math) { return values[static_cast<size_t>(math)]; }
  const T& operator[](Math math) const { return values[static_cast<size_t>(math)]; }
};

constexpr int kAnyCard = -1;
/// Up to this many shapes, compiling takes longer than timing, so the search can afford to be thorough.
constexpr size_t kShortList = 150;

struct Shape {
  Problem problem;
  std::vector<Math> modes;
  std::map<int, double> calls;  ///< By workload.
  bool shared = false;          ///< A workload that is not being tuned calls it too.
  double importance = 1;        ///< What a gain of 1% here is worth. The mean is 1.
  int card = kAnyCard;          ///< Where it was first timed.
  int progress = 0;  ///< Under a budget: 1 if an earlier run measured it, 2 if that finished its search.

  std::vector<ShapeCandidate> candidates;  ///< By estimate, fastest first; a former winner may follow.
  ByMath<std::string> fingerprint;         ///< Of the candidates; see Evidence::search.
  std::map<int, CandidateTiming> results;  ///< By candidate.
  std::set<int> failed;                    ///< Recipes that are not to run on it again.
  std::set<int> to_retry;  ///< Candidates that crashed in an earlier run, and get another trial.
  bool unusable = false;   ///< As when it is too large for the device.
  bool too_long = false;   ///< Its search was passed over, as it alone would outlast the whole budget.
  ByMath<std::optional<Incumbent>> incumbent;
  ByMath<bool> has_runner_up;     ///< One that is up to date.
  std::optional<int> algorithms;  ///< See Evidence.
  std::optional<Pick> pick;

  /// Whether it has a winner in this mode, measured with today's code and versions.
  [[nodiscard]] bool up_to_date(Math math) const { return incumbent[math] && incumbent[math]->up_to_date; }
  /// Whether a search has finished on these very candidates.
  [[nodiscard]] bool settled() const;
  [[nodiscard]] double total_calls() const;
  /// The best time so far, else the best estimate.
  [[nodiscard]] double typical_us() const;
  [[nodiscard]] double time_us(int candidate) const { return results.at(candidate).timing.time_us; }
  /// -1 if it is none of the candidates.
  [[nodiscard]] int find(int recipe, const Settings& settings) const;
  [[nodiscard]] bool allows(int candidate, Math math, const Recipes& recipes) const;
  /// The timed candidates that may be served, fastest first.
  [[nodiscard]] std::vector<int> ranking(Math math, const Recipes& recipes) const;
  /// By what share the shape may be slower than `best_us` for the sake of a small kernel set. That is less
  /// where `winner` has shown that it would put the shape well behind the vendor.
  [[nodiscard]] double tolerance(const std::optional<Incumbent>& winner, double best_us) const;
  /// Whether one timed candidate is faster than another beyond noise.
  [[nodiscard]] bool beats(int candidate, int other) const;
};

}  // namespace gemmsmith::tuner
