#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "tools/cli/command.h"

namespace gemmsmith::cli {

/// In the order of the help.
std::vector<std::unique_ptr<Command>> all_commands();

/// The help line of a group of commands, such as "db".
std::string_view group_summary(std::string_view group);

}  // namespace gemmsmith::cli
