#include "tuner/search/shape.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "tuner/search/cover.h"

namespace gemmsmith::tuner {
namespace {

/// Few samples may agree by chance, or scatter by chance: the margin that they give is held between these.
constexpr double kLeastNoise = 0.005, kMostNoise = 0.05;

}  // namespace

bool Shape::settled() const {
  return std::ranges::all_of(modes, [this](Math math) {
    return up_to_date(math) && incumbent[math]->evidence.search == fingerprint[math];
  });
}

double Shape::total_calls() const {
  double total = 0;
  for (const auto& [workload, count] : calls) total += count;
  return total;
}

double Shape::typical_us() const {
  if (results.empty()) return candidates.empty() ? 0 : candidates.front().estimate_us;
  double best = std::numeric_limits<double>::infinity();
  for (const auto& [candidate, result] : results) best = std::min(best, result.timing.time_us);
  return best;
}

int Shape::find(int recipe, const Settings& settings) const {
  const auto found = std::ranges::find_if(candidates, [&](const ShapeCandidate& candidate) {
    return candidate.recipe == recipe && candidate.settings == settings;
  });
  return found == candidates.end() ? -1 : static_cast<int>(found - candidates.begin());
}

bool Shape::allows(int candidate, Math math, const Recipes& recipes) const {
  const int recipe = candidates[candidate].recipe;
  return recipes[recipe].math <= math && !recipes[recipe].banned && !failed.contains(recipe);
}

std::vector<int> Shape::ranking(Math math, const Recipes& recipes) const {
  std::vector<int> timed;
  for (const auto& [candidate, result] : results) {
    if (allows(candidate, math, recipes)) timed.push_back(candidate);
  }
  const auto suspect = [&](int candidate) { return recipes[candidates[candidate].recipe].suspect; };
  if (!std::ranges::all_of(timed, suspect)) std::erase_if(timed, suspect);
  std::ranges::stable_sort(timed, {}, [this](int candidate) { return time_us(candidate); });
  return timed;
}

double Shape::tolerance(const std::optional<Incumbent>& winner, double best_us) const {
  constexpr double kMostBehindVendor = 1.05;
  if (!winner || !winner->evidence.vendor_us || !results.contains(winner->candidate)) return kShapeTolerance;
  const double vendor_us =
      *winner->evidence.vendor_us / winner->evidence.time_us * time_us(winner->candidate);
  return std::clamp(kMostBehindVendor * vendor_us / best_us - 1, 2 * kWorkloadTolerance, kShapeTolerance);
}

bool Shape::beats(int candidate, int other) const {
  const double noise = 2 * std::hypot(results.at(candidate).timing.spread, results.at(other).timing.spread);
  return time_us(candidate) * (1 + std::clamp(noise, kLeastNoise, kMostNoise)) < time_us(other);
}

}  // namespace gemmsmith::tuner
