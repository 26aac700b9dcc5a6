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
/// Shrinks local errors towards zero, as a neighbour of this weight with no error would.
constexpr float kLocalPrior = 0.7F;
constexpr float kFirstDeviation = 0.05F, kLeastDeviation = 0.01F;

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
  Draws scatter{};  ///< The part of each draw that the shape's offset absorbs.
};

Forecaster::Forecaster(const std::vector<Shape>& shapes, const Recipes& recipes, const DeviceInfo& device)
    : shapes_(shapes), recipes_(recipes), device_(device), residual_deviation_(kFirstDeviation) {}

void Forecaster::add_neighbour(const Shape& shape) {
  const size_t index = index_of(shape);
  if (shape.results.size() >= 2 && indexed_.insert(index).second)
    neighbours_.add({{Position(shape.problem), index}});
}

void Forecaster::note_results(const Shape& shape, size_t added) {
  add_neighbour(shape);
  results_ += added;
  if (results_ >= fitted_results_ + fitted_results_ / 3 + 40) fit();
}

/// Each type is fitted apart, as several small fits are quicker than one large one. The signatures of a type
/// share their main loops, and so learn from each other.
void Forecaster::fit() {
  struct Data {
    std::vector<std::vector<Trait>> traits;
    std::vector<Observation> observations;
    std::vector<Weights> weights;
  };
  std::map<Type, Data> by_type;
  std::vector<std::pair<Data*, int>> places;  // By recipe.
  for (int recipe = 0; recipe < recipes_.size(); ++recipe) {
    const Solution& solution = recipes_[recipe].solution;
    Data& data = by_type[solution.main_kernel().info.signature.type];
    places.emplace_back(&data, data.traits.size());
    data.traits.push_back(traits_of(solution));
  }
  results_ = 0;
  for (const Shape& shape : shapes_) {
    add_neighbour(shape);
    results_ += shape.results.size();
    for (const Observation& observation : observations_of(shape)) {
      const auto [data, place] = places[observation.recipe];
      data->observations.emplace_back(observation).recipe = place;
    }
  }
  fitted_results_ = results_;
  for (auto& [type, data] : by_type) data.weights = fit_correction(data.traits, data.observations);
  weights_.clear();
  for (const auto& [data, place] : places) weights_.push_back(data->weights[place]);
  estimate_deviation();
}

/// Only candidates near the best count: how wrong the model is about a slow kernel decides nothing.
void Forecaster::estimate_deviation() {
  constexpr double kPriorCount = 30;
  double squares = kPriorCount * kFirstDeviation * kFirstDeviation, count = kPriorCount;
  for (const Shape& shape : shapes_) {
    if (shape.results.size() < 3) continue;
    const Residuals residuals = residuals_of(shape);
    const double contender_us = 1.15 * shape.typical_us();
    auto observation = residuals.observations.begin();
    for (const auto& [candidate, result] : shape.results) {
      const double miss = (observation++)->error;
      if (result.timing.time_us > contender_us) continue;
      squares += miss * miss;
      ++count;
    }
  }
  // What a fit leaves over is less than what it will miss on new data.
  residual_deviation_ = std::max(kLeastDeviation, static_cast<float>(1.3 * std::sqrt(squares / count)));
}

std::vector<Observation> Forecaster::observations_of(const Shape& shape) const {
  std::vector<Observation> observations;
  if (shape.results.empty()) return observations;
  const FeatureMaker features(shape, device_);
  const double best_us = shape.typical_us();
  for (const auto& [index, result] : shape.results) {
    const ShapeCandidate& candidate = shape.candidates[index];
    // The slower a result, the less it may bend the fit.
    const double noise = 0.03 + 0.1 * std::log(result.timing.time_us / best_us);
    observations.push_back({index_of(shape), candidate.recipe,
                            features.of(candidate, recipes_[candidate.recipe].solution.main_kernel().info),
                            std::log(result.timing.time_us / candidate.estimate_us), 1 / (noise * noise)});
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

Forecaster::LocalErrors Forecaster::local_errors_of(const Shape& shape) const {
  LocalErrors local_errors;
  for (const auto& [id, distance] : neighbours_.nearest(Position(shape.problem), kNeighbours, 10 * kReach)) {
    const Shape* neighbour = &shapes_[id];
    const float weight = (neighbour == &shape ? 3 : 1) * kReach / (kReach + distance);
    const Residuals residuals = residuals_of(*neighbour);
    auto observation = residuals.observations.begin();
    for (const auto& [index, result] : neighbour->results) {
      const ShapeCandidate& candidate = neighbour->candidates[index];
      LocalError& local = local_errors[{candidate.recipe, candidate.settings.splits}];
      local.sum += weight * static_cast<float>((observation++)->error);
      local.weight += weight;
    }
  }
  return local_errors;
}

std::vector<Forecast> Forecaster::predict(const Shape& shape, const Filter& wanted, bool draw) const {
  std::vector<Forecast> forecasts;
  if (shape.candidates.empty()) return forecasts;
  const FeatureMaker maker(shape, device_);
  const Residuals own = residuals_of(shape);
  const LocalErrors local_errors = local_errors_of(shape);
  for (int index = 0; index < std::ssize(shape.candidates); ++index) {
    if (!wanted(index)) continue;
    Forecast& forecast = forecasts.emplace_back(Forecast{index});
    if (shape.results.contains(index)) {
      forecast.mean = static_cast<float>(std::log(shape.time_us(index)));
      forecast.draws.fill(forecast.mean);
      continue;
    }
    const ShapeCandidate& candidate = shape.candidates[index];
    const Weights& weights = weights_[candidate.recipe];
    const Features features = maker.of(candidate, recipes_[candidate.recipe].solution.main_kernel().info);
    const auto found = local_errors.find({candidate.recipe, candidate.settings.splits});
    const LocalError local = found == local_errors.end() ? LocalError{} : found->second;
    forecast.mean = std::log(candidate.estimate_us) + weights.predict(features) + own.offset +
                    local.sum / (local.weight + kLocalPrior);
    if (!draw) continue;

    // Most of the unexplained error is the kernel's, whatever its settings. Timings on neighbours reduce it.
    const float unseen = std::sqrt(kLocalPrior / (local.weight + kLocalPrior));
    const uint64_t key =
        mixed(index_of(shape), candidate.recipe * uint64_t{1024} + candidate.settings.splits);
    const float* of_kernel = noise_for(key);
    const float* of_candidate = noise_for(mixed(key, index));
    const Draws scatter = weights.scatter(features);
    for (int i = 0; i < kDraws; ++i) {
      forecast.draws[i] = forecast.mean + unseen * (scatter[i] - own.scatter[i]) +
                          residual_deviation_ * (0.9F * unseen * of_kernel[i] + 0.25F * of_candidate[i]);
    }
  }
  return forecasts;
}

}  // namespace gemmsmith::tuner
