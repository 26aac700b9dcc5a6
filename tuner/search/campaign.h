// The state of one search, on one kind of device, which all its phases share.
#pragma once

#include <set>
#include <vector>

#include "problems/workload.h"
#include "tuner/goals.h"
#include "tuner/search/forecaster.h"
#include "tuner/search/lab.h"
#include "tuner/search/shape.h"

namespace gemmsmith::tuner {

/// What the database held before.
struct Past {
  std::vector<Winner> winners;
  std::vector<Measurement> measurements;
  std::vector<Workload> workloads;
};

struct Campaign {
  /// Ranks every shape's candidates, and takes from the past whatever still holds.
  Campaign(Lab& lab, const Goals& goals, const std::vector<Workload>& workloads, const Past& past);
  Campaign(const Campaign&) = delete;

  [[nodiscard]] Solution solution(const Shape& shape, int choice) const {
    return recipes.solution(shape.choices[choice].recipe, shape.choices[choice].settings);
  }
  [[nodiscard]] const Recipe& recipe(const Shape& shape, int choice) const {
    return recipes[shape.choices[choice].recipe];
  }

  [[nodiscard]] bool hurried() const { return pressure > 1; }

  Lab& lab;
  Goals goals;
  Recipes recipes;
  std::vector<Shape> shapes;  ///< Heaviest first. Problems with no output are left out.
  Forecaster forecaster;
  /// The kernels that are likely to end up in the kernel set. Serving them from the start saves checks later.
  std::set<int> favoured;
  std::set<int> serving;    ///< The kernels that have won in this run, favoured or not.
  std::set<int> promising;  ///< Recipes that did well, or were predicted to, before this run.
  /// The time that the shapes left would take at the present pace, over the time that the budget leaves.
  double pressure = 0;
  size_t trials = 0;  ///< Candidates tried in this run.
};

/// Math::ieee, and Math::split if it is wanted and means anything for this problem.
std::vector<Math> modes_for(const Problem& problem, Math wanted);

}  // namespace gemmsmith::tuner
