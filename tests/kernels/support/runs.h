// Many trials on one device, with compiles, examples and references on all cores.
#pragma once

#include "tests/kernels/support/rig.h"
#include "tests/kernels/support/topics.h"

namespace gemmsmith::test {

/// Thorough for a GPU, and brief for the CPU unless GEMMSMITH_TEST_SAMPLE is set. It is queued for the
/// compiler. GEMMSMITH_TEST_KERNEL keeps only the solutions whose names match it, as a regular expression.
std::vector<Trial> sample_of(Topic topic, Rig& rig);

struct Run {
  Trial trial;
  std::function<Example(const Problem&, Random&)> example = with_any_scalars;
  std::string_view data = "random";  ///< Names the example in a failure.
};

/// Checks each against the reference. Launches take turns, so that a crash or a hang names its kernel; either
/// ends the runs. Only a kernel's first two failures are shown.
void expect_right(Rig& rig, const std::vector<Run>& runs);

}  // namespace gemmsmith::test
