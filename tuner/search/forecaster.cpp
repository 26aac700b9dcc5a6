#include "tuner/search/forecaster.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "tuner/search/features.h"

namespace gemmsmith::tuner {
namespace {

constexpr size_t kNeighbours = 8;
/// A neighbour this far away counts half as much as the shape itself.
constexpr float kReach = 0.4F;
/// The weight of the belief that the correction misses nothing.
constexpr float kNudgePrior = 0.7F;
constexpr float kFirstSurprise = 0.05F, kLeastSurprise = 0.01F;

/// Standard normal draws that are the same for the same key.
const float* noise_for(uint64_t key) {
  constexpr size_t kSize = 1 << 14;
  static const std::vector<float> table = [] {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    std::vector<float> values(kSize + kDraws);
    for (float& value : values) value = normal(random);
    return values;
  }();
  return &table[mixed(key, 1) % kSize];
}

}  // namespace

/// What the correction misses on one shape.
struct Forecaster::Residuals {
  std::vector<Observation> observations;  ///< Their errors are less the prediction and the offset.
  float offset = 0;
  Draws scatter{};  ///< The part of each draw that the offset takes back.
};

Forecaster::Forecaster(const std::vector<Shape>& shapes, const Recipes& recipes, const DeviceInfo& device)
    : shapes_(shapes), recipes_(recipes), device_(device), surprise_(kFirstSurprise) {}

void Forecaster::count_results(size_t added) {
  results_ += added;
  if (results_ >= fitted_results_ + fitted_results_ / 3 + 40) fit();
}

void Forecaster::fit() {
  std::set<Type> types;
  likeness_.clear();
  results_ = 0;
  for (const Shape& shape : shapes_) {
    types.insert(shape.problem.type);
    likeness_.emplace_back(shape.problem);
    results_ += shape.results.size();
  }
  fitted_results_ = results_;
  weights_.resize(recipes_.size());
  for (const Type type : types) fit_type(type);
  measure_surprise();
}

/// Types share no kernels, and several small fits are quicker than one large one.
void Forecaster::fit_type(Type type) {
  std::vector<int> members, place(recipes_.size(), -1);
  std::vector<std::vector<Trait>> traits;
  std::vector<Observation> observations;
  for (const Shape& shape : shapes_) {
    if (shape.problem.type != type) continue;
    for (const Choice& choice : shape.choices) {
      if (place[choice.recipe] >= 0) continue;
      place[choice.recipe] = static_cast<int>(members.size());
      members.push_back(choice.recipe);
      traits.push_back(traits_of(recipes_[choice.recipe].solution));
    }
    for (Observation& observation : observations_of(shape)) {
      observation.recipe = place[observation.recipe];
      observations.push_back(observation);
    }
  }
  if (members.empty()) return;
  const std::vector<Weights> fitted = fit_correction(traits, observations);
  for (size_t i = 0; i < members.size(); ++i) weights_[members[i]] = fitted[i];
}

/// Only contenders count: how wrong the model is about a slow kernel decides nothing.
void Forecaster::measure_surprise() {
  constexpr double kPriorCount = 30;
  double squares = kPriorCount * kFirstSurprise * kFirstSurprise, count = kPriorCount;
  for (const Shape& shape : shapes_) {
    if (shape.results.size() < 3) continue;
    const Residuals residuals = residuals_of(shape);
    const double contender_us = 1.15 * shape.typical_us();
    auto observation = residuals.observations.begin();
    for (const auto& [choice, result] : shape.results) {
      const double miss = (observation++)->error;
      if (result.timing.time_us > contender_us) continue;
      squares += miss * miss;
      ++count;
    }
  }
  // What a fit leaves over is less than what it will miss on new data.
  surprise_ = std::max(kLeastSurprise, static_cast<float>(1.3 * std::sqrt(squares / count)));
}

std::vector<Observation> Forecaster::observations_of(const Shape& shape) const {
  std::vector<Observation> observations;
  if (shape.results.empty()) return observations;
  const FeatureMaker features(shape, device_);
  const double best_us = shape.typical_us();
  for (const auto& [index, result] : shape.results) {
    const Choice& choice = shape.choices[index];
    // The slower a result, the less it may bend the fit.
    const double noise = 0.03 + 0.1 * std::log(result.timing.time_us / best_us);
    observations.push_back({index_of(shape), choice.recipe,
                            features.of(choice, recipes_[choice.recipe].solution.main_kernel().info),
                            std::log(result.timing.time_us / choice.estimate_us), 1 / (noise * noise)});
  }
  return observations;
}

Forecaster::Residuals Forecaster::residuals_of(const Shape& shape) const {
  Residuals residuals{observations_of(shape)};
  double precision = kOffsetPrecision;
  for (const Observation& observation : residuals.observations) precision += observation.precision;
  for (Observation& observation : residuals.observations) {
    const Weights& weights = weights_[observation.recipe];
    const auto share = static_cast<float>(observation.precision / precision);
    observation.error -= weights.predict(observation.features);
    residuals.offset += share * static_cast<float>(observation.error);
    const Draws scatter = weights.scatter(observation.features);
    for (int draw = 0; draw < kDraws; ++draw) residuals.scatter[draw] += share * scatter[draw];
  }
  for (Observation& observation : residuals.observations) observation.error -= residuals.offset;
  return residuals;
}

/// The nearest shapes with results, itself among them.
std::vector<std::pair<float, const Shape*>> Forecaster::neighbours_of(const Shape& shape) const {
  std::vector<std::pair<float, const Shape*>> nearest;
  const Likeness& own = likeness_[index_of(shape)];
  for (size_t i = 0; i < shapes_.size(); ++i) {
    if (shapes_[i].results.size() < 2) continue;
    const float distance = own.distance(likeness_[i]);
    if (distance < 10 * kReach) nearest.emplace_back(distance, &shapes_[i]);
  }
  const size_t kept = std::min(kNeighbours, nearest.size());
  std::ranges::partial_sort(nearest, nearest.begin() + static_cast<std::ptrdiff_t>(kept));
  nearest.resize(kept);
  return nearest;
}

Forecaster::Nudges Forecaster::nudges_for(const Shape& shape) const {
  Nudges nudges;
  for (const auto& [distance, neighbour] : neighbours_of(shape)) {
    const float weight = (neighbour == &shape ? 3 : 1) * kReach / (kReach + distance);
    const Residuals residuals = residuals_of(*neighbour);
    auto observation = residuals.observations.begin();
    for (const auto& [index, result] : neighbour->results) {
      const Choice& choice = neighbour->choices[index];
      Nudge& nudge = nudges[{choice.recipe, choice.settings.splits}];
      nudge.sum += weight * static_cast<float>((observation++)->error);
      nudge.weight += weight;
    }
  }
  return nudges;
}

std::vector<Forecast> Forecaster::predict(const Shape& shape, const Filter& wanted, bool draw) const {
  std::vector<Forecast> forecasts;
  if (shape.choices.empty()) return forecasts;
  const FeatureMaker maker(shape, device_);
  const Residuals own = residuals_of(shape);
  const Nudges nudges = nudges_for(shape);
  for (int index = 0; index < std::ssize(shape.choices); ++index) {
    if (!wanted(index)) continue;
    Forecast& forecast = forecasts.emplace_back(Forecast{index});
    if (shape.results.contains(index)) {
      forecast.mean = static_cast<float>(std::log(shape.time_us(index)));
      forecast.draws.fill(forecast.mean);
      continue;
    }
    const Choice& choice = shape.choices[index];
    const Weights& weights = weights_[choice.recipe];
    const Features features = maker.of(choice, recipes_[choice.recipe].solution.main_kernel().info);
    const auto found = nudges.find({choice.recipe, choice.settings.splits});
    const Nudge nudge = found == nudges.end() ? Nudge{} : found->second;
    forecast.mean = std::log(choice.estimate_us) + weights.predict(features) + own.offset +
                    nudge.sum / (nudge.weight + kNudgePrior);
    if (!draw) continue;

    // Most of the surprise is the kernel's, whatever its settings, and neighbours have seen some of it.
    const float unseen = std::sqrt(kNudgePrior / (nudge.weight + kNudgePrior));
    const uint64_t key = mixed(index_of(shape), choice.recipe * uint64_t{1024} + choice.settings.splits);
    const float* of_kernel = noise_for(key);
    const float* of_choice = noise_for(mixed(key, index));
    const Draws scatter = weights.scatter(features);
    for (int i = 0; i < kDraws; ++i) {
      forecast.draws[i] = forecast.mean + unseen * (scatter[i] - own.scatter[i]) +
                          surprise_ * (0.9F * unseen * of_kernel[i] + 0.25F * of_choice[i]);
    }
  }
  return forecasts;
}

std::vector<Forecast> Forecaster::forecast(const Shape& shape, const Filter& wanted) const {
  return predict(shape, wanted, true);
}

std::vector<Forecast> Forecaster::expect(const Shape& shape, const Filter& wanted) const {
  return predict(shape, wanted, false);
}

}  // namespace gemmsmith::tuner
