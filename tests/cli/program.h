// The program as users run it.
#pragma once

#include "tests/support/program.h"

namespace gemmsmith::test {

/// Runs a shell line in the folder of samples.
inline Result run(const std::string& line) {
  return run_in(source_folder() / "tests/problems/samples", line);
}

}  // namespace gemmsmith::test
