// Seeded problems and solutions beyond the classic BLAS. Nothing here touches a device.
#pragma once

#include "tests/kernels/support/sample.h"

namespace gemmsmith::test {

enum class Topic : uint8_t {
  narrow,  ///< FP8 and INT8, with scales.
  tf32,
  fused,  ///< Activations and the second output.
  groups,
};
constexpr Spellings<4> spellings(Topic) { return {"narrow", "tf32", "fused", "groups"}; }

/// Its problems, with no sizes or layout.
std::vector<Problem> kinds_of(Topic topic);

/// Some candidates of every kind for each of them, in several layouts, at sizes up to about `largest`.
std::vector<Trial> trials_of(Topic topic, const DeviceInfo& device, int64_t largest);

/// What changes the way that the trial's main kernel works: its arithmetic, scales along K, swiglu and so on.
std::set<std::string> traits_of(const Trial& trial);

/// For each family, every type, scale and activation; and every trait with every plan, way to split K,
/// layout, size of output and, coarsely, parameter.
std::vector<Trial> thorough_sample(Topic topic, const DeviceInfo& device);

/// Just one trial of each trait, and of each of the topic's own types, scales or activations.
std::vector<Trial> brief_sample(Topic topic, const DeviceInfo& device);

/// The trial on hundreds of small members or groups, so that persistent blocks take several tiles each.
Trial with_many_tiles(const Trial& trial, Random& random);
/// The trial on one packed product of these sizes, with no C or bias, if its kernels can run that.
std::optional<Trial> with_sizes(Trial trial, int64_t m, int64_t n, int64_t k);

}  // namespace gemmsmith::test
