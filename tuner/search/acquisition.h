// What to try next: the acquisition step of Bayesian optimisation.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "tuner/search/search.h"

namespace gemmsmith::tuner {

/// Chooses a batch of experiments, such as kernels to compile or candidates to time, by Monte Carlo expected
/// improvement. A scenario is one draw of one shape's forecasts. An experiment gains in each scenario where
/// it beats everything that is available or already chosen, so similar experiments are not chosen together.
class ExpectedImprovement {
 public:
  /// The experiment that would make a candidate available; nothing if it is available already.
  using ExperimentOf = std::function<std::optional<int>(int candidate)>;

  void add_shape(const std::vector<Forecast>& forecasts, double weight, const ExperimentOf& experiment_of);
  /// Greedily, while one more is expected to gain more than `threshold`, in weighted log time.
  std::vector<int> pick(size_t limit, double threshold);

 private:
  struct Scenario {
    float best, weight;
  };
  struct Improvement {
    int scenario;
    float time;
  };

  [[nodiscard]] double gain_of(int experiment) const;

  std::vector<Scenario> scenarios_;
  std::map<int, std::vector<Improvement>> improvements_;  ///< By experiment.
};

/// Up to `limit` untimed candidates for each math mode, of recipes already requested, whose expected gain is
/// worth their time on the device. A `haste` above 1 makes that time dearer.
std::set<int> pick_candidates(const Search& search, const Shape& shape, size_t limit, double haste = 1);

/// Of the wanted recipes, the candidate with the lowest forecast, if there is any.
std::optional<int> likeliest(const Search& search, const Shape& shape, Math math, const RecipeFilter& wanted);

}  // namespace gemmsmith::tuner
