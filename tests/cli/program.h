// The program as users run it.
#pragma once

#include <sys/wait.h>

#include <fstream>
#include <sstream>

#include "tests/support/folders.h"

namespace gemmsmith::test {

struct Result {
  int status;
  std::string out, err;
};

/// Runs a shell line in the folder of samples, with the program under test as `gemmsmith`.
inline Result run(const std::string& line) {
  const ScratchFolder folder;
  const std::string script = "cd '" + (source_folder() / "tests/problems/samples").string() +
                             "'; gemmsmith() { '" GEMMSMITH_PROGRAM "' \"$@\"; }; (" + line + ") >'" +
                             folder / "out" + "' 2>'" + folder / "err" + "'";
  const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor)
  const auto text_of = [&](const char* name) {
    std::ostringstream text;
    text << std::ifstream(folder / name).rdbuf();
    return text.str();
  };
  return {WEXITSTATUS(status), text_of("out"), text_of("err")};
}

}  // namespace gemmsmith::test
