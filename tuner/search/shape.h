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

/// A candidate, kept small as there are millions.
struct Choice {
  int recipe = 0;
  Settings settings;
  float estimate_us = 0;
};

struct Result {
  /// On the scale of the shape's first batch, which later batches are matched to by the entrants they share.
  Timing timing;
  bool checked = false;
  std::optional<double> error;  ///< If it was checked in this run.
};

struct Served {
  int choice = 0;
  Evidence evidence;
  bool measured = false;
  bool fresh = false;  ///< Measured with today's code and versions.
};

/// A value for each math mode.
template <class T>
struct ByMath {
  std::array<T, 2> values{};

  T& operator[](Math math) { return values[static_cast<size_t>(math)]; }
  const T& operator[](Math math) const { return values[static_cast<size_t>(math)]; }
};

struct Shape {
  Problem problem;
  std::vector<Math> modes;
  std::map<int, double> calls;  ///< By workload.
  bool shared = false;          ///< A workload that is not being tuned calls it too.
  double importance = 1;        ///< What a gain of 1% here is worth. The mean is 1.
  int card = -1;                ///< Where it was first timed.

  std::vector<Choice> choices;      ///< By estimate, fastest first; a former winner may follow.
  ByMath<std::string> fingerprint;  ///< Of the choices; see Evidence::search.
  std::map<int, Result> results;    ///< By choice.
  std::set<int> failed;             ///< Recipes that are not to run on it again.
  bool impossible = false;          ///< As when it is too large for the device.
  ByMath<std::optional<Served>> served;

  /// Whether a search has finished on these very choices.
  [[nodiscard]] bool settled() const;
  /// The best time so far, else the best estimate.
  [[nodiscard]] double typical_us() const;
  [[nodiscard]] double time_us(int choice) const { return results.at(choice).timing.time_us; }
  /// -1 if it is none of the choices.
  [[nodiscard]] int find(int recipe, const Settings& settings) const;
  [[nodiscard]] bool allows(int choice, Math math, const Recipes& recipes) const;
  /// The timed choices that may be served, fastest first.
  [[nodiscard]] std::vector<int> standings(Math math, const Recipes& recipes) const;
  /// Whether one timed choice is faster than another beyond noise.
  [[nodiscard]] bool beats(int choice, int other) const;
};

/// How unlike two problems are to a kernel: about 1 for each doubling, and infinite if they share no kernels.
class Likeness {
 public:
  explicit Likeness(const Problem& problem);
  [[nodiscard]] float distance(const Likeness& other) const;

 private:
  uint64_t kind_ = 0;
  std::array<float, 8> position_;
};

/// Whether a leading dimension or stride rules out 16-byte accesses.
bool misaligned(const Problem& problem);

}  // namespace gemmsmith::tuner
