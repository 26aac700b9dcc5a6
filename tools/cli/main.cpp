#include "tools/cli/command_line.h"
#include "tools/cli/registry.h"

int main(int argc, char** argv) {
  return gemmsmith::cli::run_command_line(gemmsmith::cli::all_commands(), {argv + 1, argv + argc});
}
