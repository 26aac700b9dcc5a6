// Runs the program as users do. The test's target must define GEMMSMITH_PROGRAM as its path.
#pragma once

#include <sys/wait.h>

#include <fstream>
#include <sstream>
#include <string>

#include "tests/support/folders.h"

namespace gemmsmith::test {

struct Result {
  int status;
  std::string out, err;
};

/// Runs a shell line in `folder`, with the program under test as `gemmsmith`.
inline Result run_in(const std::string& folder, const std::string& line) {
  const ScratchFolder streams;
  const std::string script = "cd '" + folder + "'; gemmsmith() { '" GEMMSMITH_PROGRAM "' \"$@\"; }; (" +
                             line + ") >'" + streams / "out" + "' 2>'" + streams / "err" + "'";
  const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor)
  const auto text_of = [&](const char* name) {
    return (std::ostringstream() << std::ifstream(streams / name).rdbuf()).str();
  };
  return {WEXITSTATUS(status), text_of("out"), text_of("err")};
}

}  // namespace gemmsmith::test
