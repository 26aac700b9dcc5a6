// Compiling is the dear part of trying a kernel, so kernels are chosen for all shapes at once, in a few
// rounds: order those most likely to improve on what is in hand, time them where they look good, and fit
// again.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "tuner/search/bets.h"
#include "tuner/search/phases.h"
#include "tuner/search/picks.h"
#include "tuner/search/race.h"

namespace gemmsmith::tuner {
namespace {

constexpr int kRounds = 5;
constexpr size_t kMostShapes = 384;
/// The survey takes what the shapes themselves are not expected to need of a budget, within these limits.
constexpr double kLeastBudgetShare = 0.15, kMostBudgetShare = 0.6;
/// The expected gain, over all shapes, that is worth a compile.
constexpr double kKernelPrice = 0.00004;
constexpr double kCompileSeconds = 2;
/// What a round may spend on the device, which keeps it off shapes with very long calls.
constexpr double kRoundUs = 3e6;

struct Sample {
  Shape* shape;
  double weight = 0;  ///< For the shapes nearest to it. The weights add up to 1.
};

/// Each next sample is the shape that is farthest from all so far, with a lean towards important ones.
std::vector<Sample> spread_out(const std::vector<Shape*>& shapes) {
  struct Place {
    Likeness likeness;
    float distance = std::numeric_limits<float>::infinity();
    size_t nearest = 0;
  };
  std::vector<Place> places;
  places.reserve(shapes.size());
  for (const Shape* shape : shapes) places.push_back({Likeness(shape->problem)});

  std::vector<Sample> samples;
  for (size_t next = 0; samples.size() < kMostShapes || std::isinf(places[next].distance);) {
    const Likeness centre = places[next].likeness;
    double most_remote = 0;
    samples.push_back({shapes[next]});
    for (size_t i = 0; i < places.size(); ++i) {
      Place& place = places[i];
      if (const float distance = centre.distance(place.likeness); distance < place.distance) {
        place.distance = distance;
        place.nearest = samples.size() - 1;
      }
      if (const double remoteness = place.distance * std::sqrt(shapes[i]->importance);
          remoteness > most_remote) {
        most_remote = remoteness;
        next = i;
      }
    }
    if (most_remote == 0) break;
  }

  // A part of the weight is shared equally, or a shape with few like it would get no kernel of its own.
  constexpr double kEqualShare = 0.3;
  double total = 0;
  for (const Shape* shape : shapes) total += shape->importance;
  for (Sample& sample : samples) sample.weight = kEqualShare / static_cast<double>(samples.size());
  for (size_t i = 0; i < places.size(); ++i) {
    samples[places[i].nearest].weight += (1 - kEqualShare) * shapes[i]->importance / total;
  }
  return samples;
}

/// How many kernels a round may order, when the survey has `seconds` left.
size_t round_size(const Campaign& campaign, const std::vector<Sample>& samples, double seconds) {
  std::set<std::pair<Signature, Math>> kinds;
  for (const Sample& sample : samples) {
    const Signature& signature = campaign.recipe(*sample.shape, 0).solution.main_kernel().info.signature;
    for (const Math math : sample.shape->modes) kinds.emplace(signature, math);
  }
  const size_t wanted = std::min(5 * kinds.size() + samples.size(), std::max<size_t>(48, 7 * kinds.size()));
  const double affordable = seconds / 2 * campaign.lab.facilities().cores / kCompileSeconds;
  return std::max(kinds.size(),
                  static_cast<size_t>(std::clamp<double>(affordable, 0, static_cast<double>(wanted))));
}

/// Starts compiling the recipes most likely to improve on those in hand and those that are `coming`.
std::vector<int> scout(Campaign& campaign, const std::vector<Sample>& samples, const std::vector<int>& coming,
                       size_t limit) {
  std::set<int> coming_kernels;
  for (const int recipe : coming) coming_kernels.insert(campaign.recipes[recipe].kernel);
  Bets bets;
  std::map<int, int> first_recipe;  // It stands for all with the same main kernel.
  for (const Sample& sample : samples) {
    const Shape& shape = *sample.shape;
    const auto bet_of = [&](int choice) -> std::optional<int> {
      const Recipe& recipe = campaign.recipe(shape, choice);
      if (recipe.ordered || coming_kernels.contains(recipe.kernel)) return {};
      return first_recipe.try_emplace(recipe.kernel, shape.choices[choice].recipe).first->second;
    };
    for (const Math math : shape.modes) {
      const auto allowed = [&](int choice) { return shape.allows(choice, math, campaign.recipes); };
      bets.add_shape(campaign.forecaster.forecast(shape, allowed), sample.weight, bet_of);
    }
  }
  const std::vector<int> picks = bets.pick(limit, kKernelPrice);
  for (const int recipe : picks) campaign.lab.order(campaign.recipes[recipe].solution);
  return picks;
}

void order_promising(Campaign& campaign, const std::vector<Sample>& samples) {
  for (const Sample& sample : samples) {
    for (const Choice& choice : sample.shape->choices) {
      if (campaign.promising.contains(choice.recipe)) campaign.recipes.order(choice.recipe);
    }
  }
}

void try_kernels(Campaign& campaign, const std::vector<Sample>& samples, size_t new_kernels,
                 const Phase& phase) {
  std::vector<Shape*> shapes(samples.size());
  std::ranges::transform(samples, shapes.begin(), &Sample::shape);
  const size_t entrants = std::clamp<size_t>(2 * new_kernels / samples.size(), 3, 16);
  const double allowed_us = std::max(1e4, kRoundUs / static_cast<double>(samples.size()));
  for_each_shape(campaign, shapes, phase, [&](const Lane& lane, Shape& shape) {
    const size_t for_each_mode = ceil_div(static_cast<int64_t>(entrants), std::ssize(shape.modes));
    const size_t limit = std::min(for_each_mode, static_cast<size_t>(allowed_us / cost_of_entrant(shape)));
    if (limit >= 2) race(lane, shape, pick_entrants(campaign, shape, limit, 1));
  });
  campaign.forecaster.fit();
}

}  // namespace

void survey(Campaign& campaign, const std::vector<Shape*>& shapes) {
  const std::vector<Sample> samples = spread_out(shapes);

  order_promising(campaign, samples);
  const Budget& budget = campaign.goals.budget;
  const double seconds_after = seconds_to_tune(campaign, shapes);
  const double share =
      std::clamp(1 - 2 * seconds_after / budget.seconds, kLeastBudgetShare, kMostBudgetShare);
  const auto scout_beyond = [&](const std::vector<int>& coming) {
    return scout(campaign, samples, coming, round_size(campaign, samples, budget.left(share)));
  };

  std::vector<int> coming = scout_beyond({});
  for (int round = 1; !coming.empty(); ++round) {
    // The next round's kernels compile while this one's are timed.
    const std::vector<int> arrived =
        std::exchange(coming, round < kRounds ? scout_beyond(coming) : std::vector<int>());
    for (const int recipe : arrived) campaign.recipes.order(recipe);
    try_kernels(campaign, samples, arrived.size(),
                {fmt::format("trying kernels, round {}", round), share, seconds_after});
    if (budget.left(share) <= 0) return;
    if (coming.empty() && round < kRounds) coming = scout_beyond({});
  }
}

}  // namespace gemmsmith::tuner
