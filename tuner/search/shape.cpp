#include "tuner/search/shape.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gemmsmith::tuner {
namespace {

/// Few samples may agree by chance, or scatter by chance: the margin that they give is held between these.
constexpr double kLeastNoise = 0.005, kMostNoise = 0.05;

}  // namespace

bool Shape::settled() const {
  return std::ranges::all_of(modes, [this](Math math) {
    return served[math] && served[math]->fresh && served[math]->evidence.search == fingerprint[math];
  });
}

double Shape::typical_us() const {
  if (results.empty()) return choices.empty() ? 0 : choices.front().estimate_us;
  double best = std::numeric_limits<double>::infinity();
  for (const auto& [choice, result] : results) best = std::min(best, result.timing.time_us);
  return best;
}

int Shape::find(int recipe, const Settings& settings) const {
  const auto found = std::ranges::find_if(
      choices, [&](const Choice& choice) { return choice.recipe == recipe && choice.settings == settings; });
  return found == choices.end() ? -1 : static_cast<int>(found - choices.begin());
}

bool Shape::allows(int choice, Math math, const Recipes& recipes) const {
  const int recipe = choices[choice].recipe;
  return recipes[recipe].math <= math && !recipes[recipe].banned && !failed.contains(recipe);
}

std::vector<int> Shape::standings(Math math, const Recipes& recipes) const {
  std::vector<int> order;
  for (const auto& [choice, result] : results) {
    if (allows(choice, math, recipes)) order.push_back(choice);
  }
  const auto suspect = [&](int choice) { return recipes[choices[choice].recipe].suspect; };
  if (!std::ranges::all_of(order, suspect)) std::erase_if(order, suspect);
  std::ranges::stable_sort(order, {}, [this](int choice) { return time_us(choice); });
  return order;
}

bool Shape::beats(int choice, int other) const {
  const double noise = 2 * std::hypot(results.at(choice).timing.spread, results.at(other).timing.spread);
  return time_us(choice) * (1 + std::clamp(noise, kLeastNoise, kMostNoise)) < time_us(other);
}

bool misaligned(const Problem& problem) {
  const int64_t inputs = problem.lda | problem.ldb | problem.stride_a | problem.stride_b;
  const int64_t outputs = problem.ldd | problem.stride_d;
  return inputs % (16 / size_of(problem.type)) != 0 || outputs % (16 / size_of(problem.out_type)) != 0;
}

Likeness::Likeness(const Problem& problem) {
  for (const auto& word : {name_of(problem.op), name_of(problem.type), name_of(problem.out_type),
                           name_of(problem.trans_a), name_of(problem.trans_b), name_of(problem.side)}) {
    kind_ = mixed(kind_, std::hash<std::string_view>{}(word));
  }
  const auto doublings = [](int64_t size) { return std::log2(static_cast<float>(size) + 1); };
  position_ = {doublings(problem.m),
               doublings(problem.n),
               doublings(problem.k),
               doublings(problem.batch),
               misaligned(problem) ? 1.5F : 0,
               problem.beta_zero ? 0 : 0.5F,
               problem.stride_a == 0 ? 0 : 0.5F,
               problem.stride_b == 0 ? 0 : 0.5F};
}

float Likeness::distance(const Likeness& other) const {
  if (kind_ != other.kind_) return std::numeric_limits<float>::infinity();
  float sum = 0;
  for (size_t i = 0; i < position_.size(); ++i) sum += std::abs(position_[i] - other.position_[i]);
  return sum;
}

}  // namespace gemmsmith::tuner
