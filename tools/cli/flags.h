#pragma once

#include <string>
#include <vector>

#include "tools/cli/input.h"
#include "tools/cli/program/program.h"

namespace gemmsmith::cli {

struct Flags;

/// Returns the exit status. An InputError ends the program with 2, any other exception with 1.
using Command = int(const Flags&);

/// What the user typed. usage.cpp says which flag fills which field, and for which commands. The other fields
/// keep their defaults.
struct Flags {
  Command* command = nullptr;
  Input input;
  Program program;  ///< All that follows `--`, unparsed.

  std::string database, later_database, output, text_file;
  std::vector<std::string> databases;
  std::string device, arch, kernel;
  std::string math;  ///< Empty unless given, as commands differ in their default.
  bool json = false, explain = false, remove = false;
  std::string format = "csv";

  // For tuning.
  std::string budget, max_kernels;
  std::vector<std::string> parameters;
  bool exhaustive = false, fresh = false, dropin = false, dry_run = false;

  // For measuring.
  std::string data = "uniform", effort = "normal", sustain, csv;
  bool overlap = false, compare = false;
  int repeat = 1;
};

// They are defined in commands/.
Command record_command, tune_command, run_command, devices_command, inspect_command, export_command,
    compile_command, query_command, emit_command, bench_command, verify_command, report_command,
    db_info_command, db_merge_command, db_ship_command, db_export_command, db_import_command, db_diff_command,
    db_pin_command;

}  // namespace gemmsmith::cli
