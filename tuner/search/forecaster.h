// How long each candidate would take: the estimate, corrected by all timings and then by those of nearby
// shapes.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "runtime/selection/neighbours.h"
#include "tuner/search/correction.h"
#include "tuner/search/shape.h"

namespace gemmsmith::tuner {

/// In log microseconds, on the shape's own scale. A candidate that has been timed has no uncertainty.
struct Forecast {
  int candidate = 0;
  float mean = 0;
  Draws draws{};
};

class Forecaster {
 public:
  using Filter = std::function<bool(int candidate)>;

  Forecaster(const std::vector<Shape>& shapes, const Recipes& recipes, const DeviceInfo& device);

  /// Notes a shape's new results, and fits again once all results have grown by a third.
  void note_results(const Shape& shape, size_t added);
  void fit();

  [[nodiscard]] std::vector<Forecast> forecast(const Shape& shape, const Filter& wanted) const {
    return predict(shape, wanted, true);
  }
  /// The same without the draws, which is quicker.
  [[nodiscard]] std::vector<Forecast> expect(const Shape& shape, const Filter& wanted) const {
    return predict(shape, wanted, false);
  }

 private:
  struct Residuals;
  /// What the correction misses on nearby shapes, for one recipe and split-K factor.
  struct LocalError {
    float sum = 0, weight = 0;
  };
  using LocalErrors = std::map<std::pair<int, int>, LocalError>;

  [[nodiscard]] std::vector<Observation> observations_of(const Shape& shape) const;
  [[nodiscard]] Residuals residuals_of(const Shape& shape) const;

  [[nodiscard]] LocalErrors local_errors_of(const Shape& shape) const;
  [[nodiscard]] std::vector<Forecast> predict(const Shape& shape, const Filter& wanted, bool draw) const;
  void add_neighbour(const Shape& shape);
  void estimate_deviation();
  [[nodiscard]] int index_of(const Shape& shape) const { return static_cast<int>(&shape - shapes_.data()); }

  const std::vector<Shape>& shapes_;
  const Recipes& recipes_;
  const DeviceInfo& device_;
  NeighbourIndex neighbours_;  ///< The shapes with at least two results.
  std::set<size_t> indexed_;
  std::vector<Weights> weights_;  ///< By recipe.
  float residual_deviation_;      ///< The standard deviation of what the correction misses.
  size_t results_ = 0, fitted_results_ = 0;
};

}  // namespace gemmsmith::tuner
