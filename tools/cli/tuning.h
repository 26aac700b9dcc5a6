// What `tune` and `compile` share: flags, the progress line, Ctrl-C and the closing summary.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/input.h"
#include "tuner/tune.h"

namespace gemmsmith::cli {

class TuningFlags {
 public:
  explicit TuningFlags(Command& command);

  void add_log(const std::string& path) { input_.add_log(path); }
  [[nodiscard]] Restriction restriction() const;
  /// Reads the input.
  [[nodiscard]] tuner::TuningJob job() const;
  /// Throws the InputError that `job` would, as far as that is known before a program's recording is added.
  void check_before_recording() const;
  void require_database() const;
  /// Throws InputError if `--param` leaves no problem any candidate. From here on, the first Ctrl-C or
  /// SIGTERM ends the job in good order.
  void prepare(const tuner::TuningJob& job, const DeviceInfo& device) const;

  const std::string& database;

 private:
  const std::string &math_, &max_kernels_;
  const std::vector<std::string>& parameters_;
  Input input_;
};

/// The first Ctrl-C or SIGTERM then only asks jobs to stop.
void survive_first_signal();

/// Prints what came of a job, and then throws Error if it failed.
void print_reports(const tuner::TuningJob& job, const std::vector<tuner::Report>& reports);

}  // namespace gemmsmith::cli
