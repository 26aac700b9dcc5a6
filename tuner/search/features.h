// What the correction knows of a recipe, and of one launch of it.
#pragma once

#include <vector>

#include "tuner/search/correction.h"
#include "tuner/search/shape.h"

namespace gemmsmith::tuner {

std::vector<Trait> traits_of(const Solution& recipe);

/// The regression's inputs: the ways in which an estimate tends to go wrong, each scaled to about plus or
/// minus a half.
class FeatureMaker {
 public:
  FeatureMaker(const Shape& shape, const DeviceInfo& device);
  [[nodiscard]] Features of(const ShapeCandidate& candidate, const KernelInfo& kernel) const;

 private:
  const Problem& problem_;
  float units_, memory_us_, best_estimate_us_, aspect_, misaligned_;
};

}  // namespace gemmsmith::tuner
