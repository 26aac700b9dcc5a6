#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tools/cli/command.h"

namespace gemmsmith::cli {

/// Runs the command that `arguments` name (they exclude the program's own name), and reports any failure on
/// standard error. Returns the exit status: 0 done, 1 failed, 2 bad usage or input.
int run_command_line(const std::vector<std::unique_ptr<Command>>& commands,
                     const std::vector<std::string>& arguments);

}  // namespace gemmsmith::cli
