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
struct History {
  std::vector<Winner> winners;
  std::vector<Measurement> measurements;
  std::vector<Workload> workloads;
  std::vector<Winner> runners_up;
};

struct Search {
  /// Ranks every shape's candidates, and takes from the history whatever still holds.
  Search(Lab& lab, const Goals& goals, const std::vector<Workload>& workloads, const History& history);
  Search(const Search&) = delete;

  [[nodiscard]] Solution solution(const Shape& shape, int candidate) const {
    const Solution& parts = recipe(shape, candidate).solution;
    return {parts.plan, parts.kernels, shape.candidates[candidate].settings};
  }
  [[nodiscard]] const Recipe& recipe(const Shape& shape, int candidate) const {
    return recipes[shape.candidates[candidate].recipe];
  }
  [[nodiscard]] Winner winner(const Shape& shape, Math math, const Incumbent& chosen) const {
    return {shape.problem, math, solution(shape, chosen.candidate), chosen.measured, chosen.evidence};
  }
  [[nodiscard]] bool hurried() const { return pressure > 1; }
  std::vector<Shape*> shapes_where(const std::function<bool(const Shape&)>& wanted);
  /// Without draws, for the candidates of wanted recipes that the shape allows in this mode.
  [[nodiscard]] std::vector<Forecast> expect(const Shape& shape, Math math, const RecipeFilter& wanted) const;

  Lab& lab;
  Goals goals;
  Recipes recipes;
  std::vector<Shape> shapes;  ///< Heaviest first. Problems with no output are left out.
  size_t left_out = 0;        ///< Shapes that are not among them, as the budget could never reach them.
  Forecaster forecaster;
  /// A guess at the final kernel set. Preferring its members from the start saves checks later.
  std::set<int> likely_kernels;
  std::set<int> kernels_that_won;  ///< In this run.
  std::set<int> promising;         ///< Recipes that did well, or were predicted to, before this run.
  /// The time that the shapes left would take at the present pace, over the time that the budget leaves.
  double pressure = 0;
  /// The budget kept kernels from being compiled or tried, so no shape's search counts as finished.
  bool survey_cut_short = false;
  size_t trials = 0;                            ///< Candidates tried in this run.
  std::vector<std::string> algorithm_failures;  ///< Of the vendor's, for people.
};

/// Math::ieee, and the mode that `wanted` means for this problem if that is another.
std::vector<Math> modes_for(const Problem& problem, Math wanted);

}  // namespace gemmsmith::tuner
