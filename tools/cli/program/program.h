// The user's own program, which some commands take after `--`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gemmsmith::cli {

/// A program and its arguments.
using Program = std::vector<std::string>;
/// Environment variables to set, or to remove if they are empty.
using Variables = std::map<std::string, std::string>;

/// Throws InputError if it is empty.
void require_program(const Program& program);

/// What it runs: its script or Python module, or the executable that a launcher is given, or else itself.
std::string workload_name_of(const Program& program);

struct Ending {
  int status = 0;             ///< As a shell gives it: 128 more than the number of a fatal signal.
  int signal = 0;             ///< That which ended the program, if any.
  bool interrupted = false;   ///< By Ctrl-C, whatever the program made of it.
  bool told_to_stop = false;  ///< By a signal that means the end of a whole job, such as SIGTERM.
  double seconds = 0;

  /// Ends this process by the same signal, as shells and schedulers expect; else returns the status.
  [[nodiscard]] int pass_on() const;
};

/// Runs it on our standard streams, and hands it the signals that we are sent. Call this before any thread is
/// started. Throws InputError if it does not start.
Ending run_program(const Program& program, const Variables& variables);

/// Ours, if a launcher such as mpirun started this command as one of several.
std::optional<int64_t> own_rank();

}  // namespace gemmsmith::cli
