#include "tuner/search/campaign.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/threads.h"
#include "runtime/cost_model.h"

namespace gemmsmith::tuner {
namespace {

constexpr float kLeastEstimateUs = 0.01F;
/// A kernel that came this close to a shape's best in an earlier run is worth having for new shapes.
constexpr double kContender = 1.03;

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

void take_fingerprints(Shape& shape, const Recipes& recipes) {
  for (const Math math : shape.modes) {
    uint64_t sum = 0;
    for (const auto& [recipe, settings, estimate_us] : shape.choices) {
      if (recipes[recipe].math > math) continue;
      sum += mixed(mixed(mixed(recipes[recipe].identity, settings.splits), settings.group), settings.leaf);
    }
    shape.fingerprint[math] = fmt::format("{:016x}", sum);
  }
}

void rank_candidates(Campaign& campaign) {
  std::mutex mutex;
  std::atomic<size_t> next = 0;
  int done = 0;
  in_parallel(campaign.lab.facilities().cores, [&](int) {
    for (size_t index = next++; index < campaign.shapes.size(); index = next++) {
      Shape& shape = campaign.shapes[index];
      const std::vector<Candidate> candidates = campaign.lab.candidates(shape.problem, shape.modes.back());
      std::vector<uint64_t> keys;
      keys.reserve(candidates.size());
      for (const Candidate& candidate : candidates) keys.push_back(Recipes::key_of(candidate.solution));
      shape.choices.reserve(candidates.size());

      const std::scoped_lock lock(mutex);
      for (size_t i = 0; i < candidates.size(); ++i) {
        const auto& [solution, estimate_us] = candidates[i];
        shape.choices.push_back({campaign.recipes.intern(solution, keys[i]), solution.settings,
                                 std::max(kLeastEstimateUs, static_cast<float>(estimate_us))});
      }
      take_fingerprints(shape, campaign.recipes);
      campaign.lab.show({"ranking candidates", ++done, static_cast<int>(campaign.shapes.size())});
    }
  });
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

/// A former winner stays in the running even where it is no longer a candidate.
void recall_winner(Campaign& campaign, Shape& shape, const Winner& winner) {
  Solution today = winner.solution;
  for (auto& [role, kernel] : today.kernels) kernel = campaign.lab.renewed(kernel);
  const Layout layout = lay_out(shape.problem, today);
  if (layout.refusal != nullptr) return;
  const int recipe = campaign.recipes.intern(today, Recipes::key_of(today));
  int choice = shape.find(recipe, today.settings);
  if (choice < 0) {
    const double estimate = estimate_us(layout, today, campaign.lab.facilities().device);
    choice = static_cast<int>(shape.choices.size());
    shape.choices.push_back(
        {recipe, today.settings, std::max(kLeastEstimateUs, static_cast<float>(estimate))});
  }
  const bool fresh = winner.measured && winner.evidence.versions == campaign.lab.facilities().versions &&
                     campaign.recipes.matching(winner.solution) == recipe;
  shape.served[winner.math] = {choice, winner.evidence, winner.measured, fresh};
}

void recall_measurement(Campaign& campaign, Shape& shape, const Measurement& measurement) {
  const Versions& today = campaign.lab.facilities().versions;
  const int recipe = campaign.recipes.matching(measurement.solution);
  if (recipe < 0 || measurement.versions.driver != today.driver ||
      measurement.versions.compiler != today.compiler) {
    return;
  }
  campaign.recipes.recall(recipe, measurement);
  switch (measurement.outcome) {
    case Outcome::timed:
      if (const int choice = shape.find(recipe, measurement.solution.settings); choice >= 0) {
        shape.results[choice] = {{measurement.time_us, 0, measurement.samples}, measurement.checked};
      }
      break;
    case Outcome::compile_failed:
    case Outcome::out_of_memory:
      break;  // The cause may have passed, and trying again costs little.
    default:
      shape.failed.insert(recipe);
  }
}

void recall(Campaign& campaign, const std::vector<Workload>& workloads, const Past& past) {
  std::map<Problem, Shape*> by_problem;
  for (Shape& shape : campaign.shapes) by_problem[shape.problem] = &shape;
  const auto with_shape = [&by_problem](const Problem& problem, const auto& use) {
    if (const auto found = by_problem.find(problem); found != by_problem.end()) use(*found->second);
  };
  for (const Winner& winner : past.winners) {
    with_shape(winner.problem, [&](Shape& shape) {
      if (winner.math <= shape.modes.back()) recall_winner(campaign, shape, winner);
    });
  }
  for (const Measurement& measurement : past.measurements) {
    with_shape(measurement.problem, [&](Shape& shape) { recall_measurement(campaign, shape, measurement); });
  }
  for (const Workload& other : past.workloads) {
    if (std::ranges::find(workloads, other.name, &Workload::name) != workloads.end()) continue;
    for (const auto& entry : other.entries)
      with_shape(entry.problem, [](Shape& shape) { shape.shared = true; });
  }
}

/// Winners, predicted or measured, and contenders are where the search starts from.
void note_promising(Campaign& campaign, Shape& shape) {
  for (const Math math : shape.modes) {
    if (const auto& served = shape.served[math]) {
      campaign.favoured.insert(campaign.recipe(shape, served->choice).kernel);
      campaign.promising.insert(shape.choices[served->choice].recipe);
      // A shipped database keeps winners without their measurements.
      if (served->fresh && shape.results.empty()) {
        shape.results[served->choice] = {{served->evidence.time_us, 0, served->evidence.samples}, true};
      }
    }
    const std::vector<int> standings = shape.standings(math, campaign.recipes);
    for (const int choice : standings) {
      if (shape.time_us(choice) > kContender * shape.time_us(standings.front())) break;
      campaign.promising.insert(shape.choices[choice].recipe);
    }
  }
}

}  // namespace

Campaign::Campaign(Lab& lab, const Goals& goals, const std::vector<Workload>& workloads, const Past& past)
    : lab(lab),
      goals(goals),
      recipes(lab),
      shapes(shapes_of(workloads, goals.math)),
      forecaster(shapes, recipes, lab.facilities().device) {
  rank_candidates(*this);
  weigh(shapes);
  recall(*this, workloads, past);
  for (Shape& shape : shapes) note_promising(*this, shape);
  forecaster.fit();
}

std::vector<Math> modes_for(const Problem& problem, Math wanted) {
  if (wanted == Math::split && can_split(problem.type)) return {Math::ieee, Math::split};
  return {Math::ieee};
}

}  // namespace gemmsmith::tuner
