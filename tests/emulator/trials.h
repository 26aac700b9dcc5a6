// Running solutions on an emulated GPU, against Eigen.
#pragma once

#include <string>
#include <vector>

#include "tests/emulator/device.h"
#include "tests/kernels/support/sample.h"

namespace gemmsmith::emulator {

/// Comparing with it, a failed check shows what is wrong.
constexpr std::string_view kNothing;

/// Fills the emulator's cache on all cores. Errors are left for the runs to report.
void compile_ahead(const std::vector<test::Trial>& trials, const std::string& arch);

/// Runs it with random values, scalars and ways of passing them. Empty if nothing is wrong.
std::string what_is_wrong(const test::Trial& trial, const std::string& arch, test::Random& random,
                          const Loader& loader = {});
/// The same with these values.
std::string what_is_wrong(const test::Trial& trial, const std::string& arch, const test::Example& example,
                          test::Passing passing = {}, const Loader& loader = {});

}  // namespace gemmsmith::emulator
