#include "tools/cli/registry.h"

// One line a command, in the order of the help. commands/NAME.cpp defines NAME_command().
// clang-format off
#define GEMMSMITH_COMMANDS(COMMAND) \
  /* The machine. */ \
  COMMAND(devices) \
  /* Workloads. */ \
  COMMAND(inspect) \
  COMMAND(export) \
  /* Tuning. */ \
  COMMAND(tune) \
  COMMAND(compile) \
  /* Using the winners. */ \
  COMMAND(query) \
  COMMAND(emit) \
  COMMAND(bench) \
  COMMAND(verify) \
  COMMAND(report) \
  /* Databases. */ \
  COMMAND(db_info) \
  COMMAND(db_merge) \
  COMMAND(db_ship) \
  COMMAND(db_export) \
  COMMAND(db_import) \
  COMMAND(db_diff) \
  COMMAND(db_pin) \
  /* The end of the list. */
// clang-format on

namespace gemmsmith::cli {

#define GEMMSMITH_DECLARE(name) std::unique_ptr<Command> name##_command();
GEMMSMITH_COMMANDS(GEMMSMITH_DECLARE)

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
#define GEMMSMITH_ADD(name) commands.push_back(name##_command());
  GEMMSMITH_COMMANDS(GEMMSMITH_ADD)
  return commands;
}

std::string_view group_summary(std::string_view group) {
  return group == "db" ? "Describe, combine and convert databases" : "";
}

}  // namespace gemmsmith::cli
