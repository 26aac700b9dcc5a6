#include "tuner/search/acquisition.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>

#include "tuner/search/comparison.h"

namespace gemmsmith::tuner {
namespace {

/// A shape with no candidate available counts as this much slower, in log time, than with its best.
constexpr float kNothingAvailable = 0.4F;

/// The expected gain that is worth one more timing. With few shapes, or long calls, each may take longer.
double timing_threshold(const Search& search, const Shape& shape) {
  constexpr double kGainPerMillisecond = 0.00015;  // On an average shape among a thousand.
  const double thousands = std::max(0.05, static_cast<double>(search.shapes.size()) / 1000);
  return kGainPerMillisecond * std::sqrt(thousands * screening_cost_us(shape) / 1000);
}

}  // namespace

void ExpectedImprovement::add_shape(const std::vector<Forecast>& forecasts, double weight,
                                    const ExperimentOf& experiment_of) {
  Draws available;
  available.fill(std::numeric_limits<float>::infinity());
  std::map<int, Draws> by_experiment;
  for (const Forecast& forecast : forecasts) {
    const std::optional<int> experiment = experiment_of(forecast.candidate);
    Draws& best =
        experiment ? by_experiment.try_emplace(*experiment, forecast.draws).first->second : available;
    for (int draw = 0; draw < kDraws; ++draw) {
      best[draw] = std::min(best[draw], forecast.draws[draw]);
      available[draw] = std::min(available[draw], forecast.draws[draw] + kNothingAvailable);
    }
  }
  const int first_scenario = static_cast<int>(scenarios_.size());
  for (const float best : available) scenarios_.push_back({best, static_cast<float>(weight / kDraws)});
  for (const auto& [experiment, draws] : by_experiment) {
    for (int draw = 0; draw < kDraws; ++draw) {
      if (draws[draw] < available[draw])
        improvements_[experiment].push_back({first_scenario + draw, draws[draw]});
    }
  }
}

double ExpectedImprovement::gain_of(int experiment) const {
  double gain = 0;
  for (const auto& [scenario, time] : improvements_.at(experiment)) {
    gain += scenarios_[scenario].weight * std::max(0.0F, scenarios_[scenario].best - time);
  }
  return gain;
}

std::vector<int> ExpectedImprovement::pick(size_t limit, double threshold) {
  // Gains only shrink, so one that is out of date need be worked out again only when it comes to the top.
  std::priority_queue<std::pair<double, int>> queue;
  for (const auto& [experiment, improvements] : improvements_) queue.emplace(gain_of(experiment), experiment);
  std::vector<int> picks;
  while (picks.size() < limit && !queue.empty() && queue.top().first > threshold) {
    const auto [former_gain, experiment] = queue.top();
    queue.pop();
    if (const double gain = gain_of(experiment); gain < former_gain) {
      queue.emplace(gain, experiment);
      continue;
    }
    picks.push_back(experiment);
    for (const auto& [scenario, time] : improvements_.at(experiment))
      scenarios_[scenario].best = std::min(scenarios_[scenario].best, time);
  }
  return picks;
}

std::set<int> pick_candidates(const Search& search, const Shape& shape, size_t limit, double haste) {
  std::set<int> picks;
  for (const Math math : shape.modes) {
    const auto compiled = [&](int candidate) {
      return (search.recipe(shape, candidate).requested || shape.results.contains(candidate)) &&
             shape.allows(candidate, math, search.recipes);
    };
    ExpectedImprovement timings;
    timings.add_shape(search.forecaster.forecast(shape, compiled), shape.importance, [&](int candidate) {
      return shape.results.contains(candidate) || picks.contains(candidate) ? std::nullopt
                                                                            : std::optional(candidate);
    });
    for (const int pick : timings.pick(limit, haste * timing_threshold(search, shape))) picks.insert(pick);
  }
  return picks;
}

std::optional<int> likeliest(const Search& search, const Shape& shape, Math math,
                             const RecipeFilter& wanted) {
  const std::vector<Forecast> forecasts = search.expect(shape, math, wanted);
  if (forecasts.empty()) return {};
  return std::ranges::min(forecasts, {}, &Forecast::mean).candidate;
}

}  // namespace gemmsmith::tuner
