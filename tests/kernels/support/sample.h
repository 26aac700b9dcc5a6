// Seeded problems and solutions to test. Nothing here touches a device.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "codegen/architecture.h"
#include "solutiondb/device_info.h"
#include "solutiondb/solution.h"
#include "tests/kernels/support/staging.h"

namespace gemmsmith::test {

/// Every operation with every type that it has, with no sizes.
std::vector<Problem> operations_and_types();

/// `kind` with a random layout: transposes, side, triangle and diagonal.
Problem with_random_layout(Problem kind, Random& random);
/// `kind` with random ragged sizes up to about `largest`, leading dimensions, batch, bias and beta, and
/// number of groups if it has any. The sizes stay near the kernel's niche, if it has one.
Problem with_random_sizes(Problem kind, int64_t largest, Random& random, const KernelInfo& kernel = {});

struct Trial {
  Problem problem;
  Solution solution;  ///< Not compiled.
};

/// Another problem that the trial's kernels can run; the trial itself if none turns up.
Trial resized(const Trial& trial, int64_t largest, const DeviceInfo& device, Random& random);
Passing random_passing(const Problem& problem, Random& random);
/// A random example whose scalars are often 0 or 1, whatever the problem says of beta.
Example with_any_scalars(const Problem& problem, Random& random);

std::string family_of(const Kernel& kernel);
/// What sets a solution's way of working apart: family, math, plan, and how K is split.
std::string kind_of(const Solution& solution);
/// "family key=value" for each parameter.
std::set<std::string> parameter_values(const Kernel& kernel);

/// Adds some of the problem's candidates of each kind.
void add_trials(const Problem& problem, const DeviceInfo& device, Random& random, std::vector<Trial>& trials);
/// Few of the trials that between them have all their features.
std::vector<Trial> covering(const std::vector<Trial>& pool,
                            const std::function<std::set<std::string>(const Trial&)>& features_of_trial);

/// Few candidates that between them have every kind and parameter value, and each family on every type,
/// layout, operation and batch kind; then `more` at random.
std::vector<Trial> covering_sample(const DeviceInfo& device, int64_t more);
/// A kernel of each family, in any role, that the architecture has; with an activation where it takes one.
std::vector<KernelPtr> one_of_each_family(const Architecture& arch);
/// Stream kernels that read elements: on each side and triangle of SYMM and HEMM, and on misaligned GEMMs.
std::vector<Trial> general_stream_trials(const DeviceInfo& device);

}  // namespace gemmsmith::test
