// How long each choice would take: the estimate, corrected by all timings and then by those of nearby shapes.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "tuner/search/correction.h"
#include "tuner/search/shape.h"

namespace gemmsmith::tuner {

/// In log microseconds, on the shape's own scale. A choice that has been timed has no uncertainty.
struct Forecast {
  int choice = 0;
  float mean = 0;
  Draws draws{};
};

class Forecaster {
 public:
  using Filter = std::function<bool(int choice)>;

  Forecaster(const std::vector<Shape>& shapes, const Recipes& recipes, const DeviceInfo& device);

  /// Notes that there are new results, and fits again once they have grown by a good part.
  void count_results(size_t added);
  void fit();

  [[nodiscard]] std::vector<Forecast> forecast(const Shape& shape, const Filter& wanted) const;
  /// The same without the draws, which is quicker.
  [[nodiscard]] std::vector<Forecast> expect(const Shape& shape, const Filter& wanted) const;

 private:
  struct Residuals;
  /// What is left to add for a recipe with a number of splits, by the shapes nearby.
  struct Nudge {
    float sum = 0, weight = 0;
  };
  using Nudges = std::map<std::pair<int, int>, Nudge>;

  [[nodiscard]] std::vector<Observation> observations_of(const Shape& shape) const;
  [[nodiscard]] Residuals residuals_of(const Shape& shape) const;
  [[nodiscard]] std::vector<std::pair<float, const Shape*>> neighbours_of(const Shape& shape) const;
  [[nodiscard]] Nudges nudges_for(const Shape& shape) const;
  [[nodiscard]] std::vector<Forecast> predict(const Shape& shape, const Filter& wanted, bool draw) const;
  void fit_type(Type type);
  void measure_surprise();
  [[nodiscard]] int index_of(const Shape& shape) const { return static_cast<int>(&shape - shapes_.data()); }

  const std::vector<Shape>& shapes_;
  const Recipes& recipes_;
  const DeviceInfo& device_;
  std::vector<Likeness> likeness_;
  std::vector<Weights> weights_;  ///< By recipe.
  float surprise_;                ///< The standard deviation of what the correction misses.
  size_t results_ = 0, fitted_results_ = 0;
};

}  // namespace gemmsmith::tuner
