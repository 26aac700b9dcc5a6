// Learns log(measured / estimated) by hierarchical Bayesian regression.
//
// A recipe's error is a linear function of features of the launch. Its weights are the sum of a part for each
// of its traits (family, plan, each parameter's value) and a part of its own, so timing one kernel teaches
// about all that resemble it. Each shape adds an offset, which takes up clock drift and shared error.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace gemmsmith::tuner {

constexpr int kFeatures = 18;
/// Uncertainty is carried as this many joint draws from the posterior.
constexpr int kDraws = 32;

using Features = std::array<float, kFeatures>;
using Draws = std::array<float, kDraws>;

/// A categorical property that recipes share, such as a family or a parameter's value.
struct Trait {
  std::string name;
  double prior = 0;          ///< The standard deviation of each of its weights.
  int features = kFeatures;  ///< It has weights for this many, from the first.
};

struct Observation {
  int shape = 0;
  int recipe = 0;
  Features features{};
  double error = 0;
  double precision = 1;  ///< One over its variance.
};

struct Weights {
  Features mean{};
  std::array<Draws, kFeatures> deviations{};

  [[nodiscard]] float predict(const Features& features) const;
  /// How far each draw lies from the prediction.
  [[nodiscard]] Draws scatter(const Features& features) const;
};

/// The precision of a shape's offset before anything is timed on it.
constexpr double kOffsetPrecision = 1 / (0.15 * 0.15);

/// The weights of each recipe, given the traits of each.
std::vector<Weights> fit_correction(const std::vector<std::vector<Trait>>& recipes,
                                    const std::vector<Observation>& observations);

}  // namespace gemmsmith::tuner
