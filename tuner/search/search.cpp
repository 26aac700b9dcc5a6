#include "tuner/search/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/threads.h"
#include "runtime/cost_model.h"
#include "solutiondb/fields.h"
#include "tuner/measure/floor.h"

namespace gemmsmith::tuner {
namespace {

/// A recipe that came this close to a shape's best in an earlier run is worth compiling for new shapes.
constexpr double kPromising = 1.03;

ShapeCandidate candidate_of(int recipe, const Settings& settings, double estimate_us) {
  return {recipe, settings, std::max(0.01F, static_cast<float>(estimate_us))};
}

bool was_timed_alike(const Search& search, const Winner& winner) {
  return !search.goals.fresh && winner.measured &&
         winner.evidence.versions == search.lab.facilities().versions;
}

std::vector<Shape> shapes_of(const std::vector<Workload>& workloads, Math math) {
  std::map<Problem, Shape> distinct;
  for (int workload = 0; workload < std::ssize(workloads); ++workload) {
    for (const WorkloadEntry& entry : workloads[workload].entries) {
      const Problem& problem = entry.problem;
      if (problem.m == 0 || problem.n == 0 || problem.batch == 0) continue;
      Shape& shape = distinct.try_emplace(problem, Shape{problem, modes_for(problem, math)}).first->second;
      shape.calls[workload] += static_cast<double>(entry.calls);
    }
  }
  std::vector<Shape> shapes;
  shapes.reserve(distinct.size());
  for (auto& [problem, shape] : distinct) shapes.push_back(std::move(shape));
  return shapes;
}

/// Every phase spends a little on every shape, so a budget admits only a few times as many as it could
/// measure: first those that earlier runs did least for, and among those the heaviest.
void admit_within_budget(Search& search, const History& history) {
  constexpr double kFewestShapes = 5000, kShapesPerSecond = 100;
  if (!search.goals.budget.limited()) return;
  const Facilities& facilities = search.lab.facilities();
  std::map<Problem, int> progress;  // 1 if measured, 2 if also searched in full.
  for (const Winner& winner : history.winners) {
    if (was_timed_alike(search, winner) && winner.math <= search.goals.math)
      progress[winner.problem] += winner.evidence.search.empty() ? 1 : 2;
  }
  for (Shape& shape : search.shapes) {
    shape.importance = shape.total_calls() * floor_us(shape.problem, Math::ieee, facilities.device);
    shape.progress = progress[shape.problem] / static_cast<int>(shape.modes.size());
  }
  std::ranges::stable_sort(search.shapes, {},
                           [](const Shape& shape) { return std::pair(shape.progress, -shape.importance); });
  const double most =
      std::max(kFewestShapes, kShapesPerSecond * facilities.cards * search.goals.budget.seconds);
  if (most < static_cast<double>(search.shapes.size())) search.shapes.resize(static_cast<size_t>(most));
}

void take_fingerprints(Shape& shape, const Recipes& recipes) {
  for (const Math math : shape.modes) {
    uint64_t sum = 0;
    for (const auto& [recipe, settings, estimate_us] : shape.candidates) {
      if (recipes[recipe].math > math) continue;
      uint64_t hash = recipes[recipe].identity;
      each_field(settings, [&hash](std::string_view, int value) { hash = mixed(hash, value); });
      sum += hash;
    }
    shape.fingerprint[math] = fmt::format("{:016x}", sum);
  }
}

/// Shapes that are not reached within a part of the budget are dropped.
void rank_candidates(Search& search) {
  const Budget ranking_time{std::max(2.0, search.goals.budget.seconds / 4)};
  std::mutex mutex;
  std::atomic<size_t> next = 0;
  int done = 0;
  in_parallel(search.lab.facilities().cores, [&](int) {
    for (size_t index = 0; ranking_time.left() > 0 && (index = next++) < search.shapes.size();) {
      Shape& shape = search.shapes[index];
      const std::vector<Candidate> ranked = search.lab.candidates(shape.problem, shape.modes.back());
      std::vector<uint64_t> keys(ranked.size());  // Hashed outside the lock.
      std::ranges::transform(ranked, keys.begin(), Recipes::key_of, &Candidate::solution);
      shape.candidates.reserve(ranked.size());

      const std::scoped_lock lock(mutex);
      for (size_t i = 0; i < ranked.size(); ++i) {
        const Solution& solution = ranked[i].solution;
        shape.candidates.push_back(
            candidate_of(search.recipes.intern(solution, keys[i]), solution.settings, ranked[i].estimate_us));
      }
      take_fingerprints(shape, search.recipes);
      search.lab.show({"ranking candidates", ++done, static_cast<int>(search.shapes.size())});
    }
  });
  search.shapes.resize(done);
}

/// Half of a shape's importance is its part in its workloads' time. The other half is the same for all, since
/// a light shape here is the nearest neighbour of some heavy one elsewhere.
void weigh(std::vector<Shape>& shapes) {
  std::map<int, double> totals;
  for (const Shape& shape : shapes) {
    for (const auto& [workload, calls] : shape.calls) totals[workload] += calls * shape.typical_us();
  }
  for (Shape& shape : shapes) {
    double share = 0;
    for (const auto& [workload, calls] : shape.calls) {
      if (totals[workload] > 0) share += calls * shape.typical_us() / totals[workload];
    }
    shape.importance =
        0.5 + 0.5 * share * static_cast<double>(shapes.size()) / static_cast<double>(totals.size());
  }
  std::ranges::stable_sort(shapes, std::greater{}, &Shape::importance);
}

/// A former winner is added to the candidates if it is no longer among them.
void recall_winner(Search& search, Shape& shape, const Winner& winner) {
  Solution today = winner.solution;
  for (auto& [role, kernel] : today.kernels) kernel = search.lab.renewed(kernel);
  const Layout layout = lay_out(shape.problem, today);
  if (layout.refusal != nullptr) return;
  const int recipe = search.recipes.intern(today, Recipes::key_of(today));
  int candidate = shape.find(recipe, today.settings);
  if (candidate < 0) {
    candidate = static_cast<int>(shape.candidates.size());
    shape.candidates.push_back(
        candidate_of(recipe, today.settings, estimate_us(layout, today, search.lab.facilities().device)));
  }
  const bool up_to_date =
      was_timed_alike(search, winner) && search.recipes.matching(winner.solution) == recipe;
  // A pick outlasts our compiler and the driver, and is timed again with the next winner.
  const bool is_same_vendor = winner.evidence.versions.vendor == search.lab.facilities().versions.vendor;
  if (!search.goals.fresh && is_same_vendor && winner.measured &&
      (winner.evidence.algorithms || winner.evidence.pick)) {
    shape.algorithms = winner.evidence.algorithms;
    shape.pick = winner.evidence.pick;
  }
  shape.incumbent[winner.math] = {candidate, winner.evidence, winner.measured, up_to_date};
}

void recall_measurement(Search& search, Shape& shape, const Measurement& measurement) {
  const Versions& today = search.lab.facilities().versions;
  const int recipe = search.recipes.matching(measurement.solution);
  if (recipe < 0 || measurement.versions.driver != today.driver ||
      measurement.versions.compiler != today.compiler) {
    return;
  }
  const int candidate = shape.find(recipe, measurement.solution.settings);
  switch (measurement.outcome) {
    case Outcome::timed:
      if (search.goals.fresh) return;
      if (candidate >= 0)
        shape.results[candidate] = {{measurement.time_us, 0, measurement.samples}, measurement.checked};
      break;
    case Outcome::faulted:
      if (search.goals.fresh) {
        if (candidate >= 0) shape.to_retry.insert(candidate);
        return;
      }
      [[fallthrough]];
    case Outcome::wrong:
    case Outcome::spilled:
      shape.failed.insert(recipe);
      break;
    case Outcome::compile_failed:
    case Outcome::timed_out:
    case Outcome::out_of_memory:
      return;  // The cause may have passed.
  }
  search.recipes.recall(recipe, measurement);
}

void recall(Search& search, const std::vector<Workload>& workloads, const History& history) {
  std::map<Problem, Shape*> shape_of;  // Null for the problems of other runs.
  for (Shape& shape : search.shapes) shape_of[shape.problem] = &shape;
  for (const Winner& winner : history.winners) {
    Shape* shape = shape_of[winner.problem];
    if (shape != nullptr && winner.math <= shape->modes.back()) recall_winner(search, *shape, winner);
  }
  for (const Winner& runner_up : history.runners_up) {
    Shape* shape = shape_of[runner_up.problem];
    if (shape != nullptr && was_timed_alike(search, runner_up))
      shape->has_runner_up[runner_up.math] = search.recipes.matching(runner_up.solution) >= 0;
  }
  for (const Measurement& measurement : history.measurements) {
    if (Shape* shape = shape_of[measurement.problem]) recall_measurement(search, *shape, measurement);
  }
  for (const Workload& other : history.workloads) {
    if (std::ranges::find(workloads, other.name, &Workload::name) != workloads.end()) continue;
    for (const auto& entry : other.entries) {
      if (Shape* shape = shape_of[entry.problem]) shape->shared = true;
    }
  }
}

/// The search starts from former winners, predicted or measured, and from what came close to them.
void note_promising(Search& search, Shape& shape) {
  for (const Math math : shape.modes) {
    if (const auto& incumbent = shape.incumbent[math]) {
      search.likely_kernels.insert(search.recipe(shape, incumbent->candidate).kernel);
      search.promising.insert(shape.candidates[incumbent->candidate].recipe);
      // A shipped database keeps winners without their measurements.
      if (incumbent->up_to_date && shape.results.empty()) {
        shape.results[incumbent->candidate] = {{incumbent->evidence.time_us, 0, incumbent->evidence.samples},
                                               true};
      }
    }
    const std::vector<int> ranking = shape.ranking(math, search.recipes);
    for (const int candidate : ranking) {
      if (shape.time_us(candidate) > kPromising * shape.time_us(ranking.front())) break;
      search.promising.insert(shape.candidates[candidate].recipe);
    }
  }
}

}  // namespace

Search::Search(Lab& lab, const Goals& goals, const std::vector<Workload>& workloads, const History& history)
    : lab(lab),
      goals(goals),
      recipes(lab),
      shapes(shapes_of(workloads, goals.math)),
      forecaster(shapes, recipes, lab.facilities().device) {
  const size_t all = shapes.size();
  admit_within_budget(*this, history);
  rank_candidates(*this);
  left_out = all - shapes.size();
  weigh(shapes);
  recall(*this, workloads, history);
  for (Shape& shape : shapes) note_promising(*this, shape);
  forecaster.fit();
}

std::vector<Shape*> Search::shapes_where(const std::function<bool(const Shape&)>& wanted) {
  std::vector<Shape*> found;
  for (Shape& shape : shapes) {
    if (wanted(shape)) found.push_back(&shape);
  }
  return found;
}

std::vector<Forecast> Search::expect(const Shape& shape, Math math, const RecipeFilter& wanted) const {
  return forecaster.expect(shape, [&](int candidate) {
    return wanted(recipe(shape, candidate)) && shape.allows(candidate, math, recipes);
  });
}

std::vector<Math> modes_for(const Problem& problem, Math wanted) {
  if (const Math mode = mode_for(problem.type, wanted); mode != Math::ieee) return {Math::ieee, mode};
  return {Math::ieee};
}

}  // namespace gemmsmith::tuner
