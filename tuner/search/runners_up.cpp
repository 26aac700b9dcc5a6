// The phase that finds, beside each winner that needs workspace, a solution that needs none.
#include <algorithm>
#include <cmath>

#include "runtime/layout.h"
#include "tuner/search/comparison.h"
#include "tuner/search/phases.h"

namespace gemmsmith::tuner {
namespace {

constexpr int kAttempts = 3;
/// How much faster a runner-up must be to earn a kernel outside the set, and one that is not yet compiled.
constexpr double kNewKernel = 1.1, kNewCompile = 3;

bool needs_workspace(const Search& search, const Shape& shape, int candidate) {
  return lay_out(shape.problem, search.solution(shape, candidate)).workspace_bytes > 0;
}

bool wants_runner_up(const Search& search, const Shape& shape, Math math) {
  return !shape.unusable && !shape.has_runner_up[math] && shape.up_to_date(math) &&
         needs_workspace(search, shape, shape.incumbent[math]->candidate);
}

/// The likeliest candidate of this very mode that needs no workspace, unless one of a plainer mode, which the
/// selector falls back on, is likelier.
std::optional<int> runner_up_of(const Search& search, const Shape& shape, Math math,
                                const std::set<int>& kernels) {
  const auto usable = [&](int candidate) {
    const Recipe& recipe = search.recipe(shape, candidate);
    return shape.allows(candidate, math, search.recipes) && !recipe.suspect &&
           (search.goals.max_kernels == 0 || kernels.contains(recipe.kernel)) &&
           !needs_workspace(search, shape, candidate);
  };
  const std::vector<Forecast> forecasts = search.forecaster.expect(shape, usable);
  if (forecasts.empty()) return {};
  const int best = std::ranges::min(forecasts, {}, [&](const Forecast& forecast) {
                     const Recipe& recipe = search.recipe(shape, forecast.candidate);
                     return std::exp(forecast.mean) * (kernels.contains(recipe.kernel) ? 1
                                                       : recipe.requested              ? kNewKernel
                                                                                       : kNewCompile);
                   }).candidate;
  return search.recipe(shape, best).math == math ? std::optional(best) : std::nullopt;
}

void keep_runner_up(const SearchThread& thread, Shape& shape, Math math, std::set<int>& kernels) {
  Search& search = thread.search;
  for (int attempt = 0; attempt < kAttempts && wants_runner_up(search, shape, math); ++attempt) {
    const std::optional<int> candidate = runner_up_of(search, shape, math, kernels);
    if (!candidate) return;
    search.recipes.request(shape.candidates[*candidate].recipe);
    const std::optional<Incumbent> confirmed = confirm_alone(thread, shape, *candidate);
    if (!confirmed) continue;
    kernels.insert(search.recipe(shape, *candidate).kernel);
    shape.has_runner_up[math] = true;
    search.lab.record({.runners_up = {search.winner(shape, math, *confirmed)}});
  }
}

}  // namespace

void keep_runners_up(Search& search) {
  const std::vector<Shape*> shapes = search.shapes_where([&search](const Shape& shape) {
    return std::ranges::any_of(shape.modes, [&](Math math) { return wants_runner_up(search, shape, math); });
  });
  std::set<int> kernels = winning_kernels(search);
  for_each_shape(search, shapes, {"timing runners-up"}, [&kernels](const SearchThread& thread, Shape& shape) {
    for (const Math math : shape.modes) keep_runner_up(thread, shape, math, kernels);
  });
}

}  // namespace gemmsmith::tuner
