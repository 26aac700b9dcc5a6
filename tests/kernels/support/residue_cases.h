// What `emulate` promises, as cases that the emulator and a GPU both run.
#pragma once

#include "tests/kernels/support/sample.h"

namespace gemmsmith::test {

/// How much of D the guard must hand to the native kernel.
enum class Redone : uint8_t { nothing, a_part, all, any };

struct ResidueCase {
  std::string data;
  Solution solution;  ///< Not compiled.
  Example example;
  Redone redone = Redone::nothing;
  Passing passing;
};

/// Products of easy and hard data, and other operations in small panels. If `thorough`, there are more
/// kernels, types and layouts. None for a device without the plan.
std::vector<ResidueCase> residue_cases(const DeviceInfo& device, bool thorough);

/// Runs it, and compares a plain product with sums in long double. Empty if nothing is wrong.
std::string what_is_wrong(const ResidueCase& tried, Device& device, const Launcher& launcher);

}  // namespace gemmsmith::test
