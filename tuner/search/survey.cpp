// Compiling is the costly part of trying a kernel, so kernels are chosen for all shapes at once, in a few
// rounds: compile those with the most expected improvement, time them where they look good, and fit again.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "tuner/search/acquisition.h"
#include "tuner/search/comparison.h"
#include "tuner/search/phases.h"

namespace gemmsmith::tuner {
namespace {

constexpr int kRounds = 5;
constexpr size_t kMostShapes = 384;
/// The survey takes what the shapes themselves are not expected to need of a budget, within these limits.
constexpr double kLeastBudgetShare = 0.15, kMostBudgetShare = 0.6;
/// The expected gain, over all shapes, that is worth a compile.
constexpr double kCompileThreshold = 0.00004;

/// What a round may spend on the device, which keeps it off shapes with very long calls.
constexpr double kRoundUs = 3e6;

struct Representative {
  Shape* shape;
  double weight = 0;  ///< For the shapes nearest to it. The weights add up to 1.
};

/// Farthest-point sampling, biased towards important shapes. Every operation, signature and layout gets a
/// sample.
std::vector<Representative> sample_shapes(const std::vector<Shape*>& shapes) {
  struct Member {
    Position position;
    float distance = std::numeric_limits<float>::infinity();
    size_t nearest = 0;
  };
  std::vector<Member> members;
  members.reserve(shapes.size());
  for (const Shape* shape : shapes) members.push_back({Position(shape->problem)});

  std::vector<Representative> samples;
  for (size_t next = 0; samples.size() < kMostShapes || std::isinf(members[next].distance);) {
    const Position centre = members[next].position;
    double most_remote = 0;
    samples.push_back({shapes[next]});
    for (size_t i = 0; i < members.size(); ++i) {
      Member& member = members[i];
      if (const float distance = centre.distance(member.position);
          distance < member.distance && centre.same_form(member.position)) {
        member.distance = distance;
        member.nearest = samples.size() - 1;
      }
      if (const double remoteness = member.distance * std::sqrt(shapes[i]->importance);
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
  for (Representative& sample : samples) sample.weight = kEqualShare / static_cast<double>(samples.size());
  for (size_t i = 0; i < members.size(); ++i) {
    samples[members[i].nearest].weight += (1 - kEqualShare) * shapes[i]->importance / total;
  }
  return samples;
}

/// Without what only its epilogue and its scales add. Kernels that differ in those alone teach about each
/// other.
Problem bare_product(Problem problem) {
  problem.scale_a = problem.scale_b = Scale::none;
  problem.activation = Activation::none;
  problem.aux = false;
  return problem;
}

/// How many kernels a round should compile, and how many it may when the survey has `seconds` left.
std::pair<size_t, size_t> round_size(const Search& search, const std::vector<Representative>& samples,
                                     double seconds) {
  std::set<std::pair<Signature, Math>> kinds;
  std::set<Problem> products;
  for (const Representative& sample : samples) {
    products.insert(bare_product(sample.shape->problem));
    const Signature& signature = search.recipe(*sample.shape, 0).solution.main_kernel().info.signature;
    for (const Math math : sample.shape->modes) kinds.emplace(signature, math);
  }
  const size_t wanted = std::min(5 * kinds.size() + products.size(), std::max<size_t>(48, 7 * kinds.size()));
  const Facilities& facilities = search.lab.facilities();
  const double affordable = seconds / 2 * facilities.cores / facilities.compile_seconds;
  return {wanted, std::max(kinds.size(), static_cast<size_t>(std::clamp<double>(
                                             affordable, 0, static_cast<double>(wanted))))};
}

/// Starts compiling the recipes most likely to improve on those that are compiled or `compiling`. If the
/// budget affords only a part of them, they use up only that part of a round: a compile may be quicker than
/// guessed, as it is from the cache, and further rounds then make up for it.
std::vector<int> choose_kernels(Search& search, const std::vector<Representative>& samples,
                                const std::vector<int>& compiling, double seconds, double& rounds_left) {
  std::set<int> compiling_kernels;
  for (const int recipe : compiling) compiling_kernels.insert(search.recipes[recipe].kernel);
  ExpectedImprovement compiles;
  std::map<int, int> first_recipe;  // It stands for all with the same main kernel.
  for (const Representative& sample : samples) {
    const Shape& shape = *sample.shape;
    const auto experiment_of = [&](int candidate) -> std::optional<int> {
      const Recipe& recipe = search.recipe(shape, candidate);
      if (recipe.requested || compiling_kernels.contains(recipe.kernel)) return {};
      return first_recipe.try_emplace(recipe.kernel, shape.candidates[candidate].recipe).first->second;
    };
    for (const Math math : shape.modes) {
      const auto allowed = [&](int candidate) { return shape.allows(candidate, math, search.recipes); };
      compiles.add_shape(search.forecaster.forecast(shape, allowed), sample.weight, experiment_of);
    }
  }
  const auto [wanted, affordable] = round_size(search, samples, seconds);
  std::vector<int> picks = compiles.pick(wanted, kCompileThreshold);
  if (picks.empty()) return picks;
  const auto worthwhile = static_cast<double>(picks.size());
  picks.resize(std::min(picks.size(), affordable));
  rounds_left -= static_cast<double>(picks.size()) / worthwhile;
  for (const int recipe : picks) search.lab.request(search.recipes[recipe].solution);
  return picks;
}

void request_promising(Search& search, const std::vector<Representative>& samples) {
  for (const Representative& sample : samples) {
    for (const ShapeCandidate& candidate : sample.shape->candidates) {
      if (search.promising.contains(candidate.recipe)) search.recipes.request(candidate.recipe);
    }
  }
}

void try_kernels(Search& search, const std::vector<Representative>& samples, size_t new_kernels,
                 const Phase& phase) {
  std::vector<Shape*> shapes(samples.size());
  std::ranges::transform(samples, shapes.begin(), &Representative::shape);
  const size_t entries = std::clamp<size_t>(2 * new_kernels / samples.size(), 3, 16);
  const double allowed_us = std::max(1e4, kRoundUs / static_cast<double>(samples.size()));
  search.survey_cut_short |=
      !for_each_shape(search, shapes, phase, [&](const SearchThread& thread, Shape& shape) {
        const size_t for_each_mode = ceil_div(static_cast<int64_t>(entries), std::ssize(shape.modes));
        const size_t limit =
            std::min(for_each_mode, static_cast<size_t>(allowed_us / screening_cost_us(shape)));
        if (limit >= 2) screen(thread, shape, pick_candidates(search, shape, limit));
      });
  search.forecaster.fit();
}

}  // namespace

void survey(Search& search, const std::vector<Shape*>& shapes) {
  const std::vector<Representative> samples = sample_shapes(shapes);

  request_promising(search, samples);
  const Budget& budget = search.goals.budget;
  const double seconds_after = seconds_to_tune(search, shapes);
  const double share =
      std::clamp(1 - 2 * seconds_after / budget.seconds, kLeastBudgetShare, kMostBudgetShare);
  double rounds_left = kRounds;
  const auto choose_beyond = [&](const std::vector<int>& compiling) {
    if (rounds_left <= 0) return std::vector<int>();
    return choose_kernels(search, samples, compiling, budget.left(share), rounds_left);
  };

  std::vector<int> compiling = choose_beyond({});
  for (int round = 1; !compiling.empty(); ++round) {
    // The next round's kernels compile while this one's are timed.
    const std::vector<int> arrived = std::exchange(compiling, choose_beyond(compiling));
    for (const int recipe : arrived) search.recipes.request(recipe);
    try_kernels(search, samples, arrived.size(),
                {fmt::format("trying kernels, round {}", round), share, seconds_after});
    if (budget.left(share) <= 0) {
      search.survey_cut_short |= !compiling.empty() || rounds_left > 0;
      return;
    }
    if (compiling.empty()) compiling = choose_beyond({});
  }
}

}  // namespace gemmsmith::tuner
