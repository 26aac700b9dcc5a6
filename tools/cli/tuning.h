// What `tune` and `compile` share: flags, the progress line, Ctrl-C and the closing summary.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/input.h"
#include "tuner/tune.h"

namespace gemmsmith::cli {

class TuningFlags {
 public:
  void add_to(CLI::App& app);

  void add_log(const std::string& path) { input_.add_log(path); }
  [[nodiscard]] const std::string& database() const { return database_; }
  [[nodiscard]] Restriction restriction() const;
  /// Reads the input.
  [[nodiscard]] tuner::TuningJob job() const;
  /// Throws the InputError that `job` would, as far as that is known before a program's recording is added.
  void check_before_recording() const;
  void require_database() const;
  /// Throws InputError if `--param` leaves no problem any candidate. From here on, the first Ctrl-C or
  /// SIGTERM ends the job in good order.
  void prepare(const tuner::TuningJob& job, const DeviceInfo& device) const;

 private:
  [[nodiscard]] int64_t kernel_limit() const;

  Input input_;
  std::string database_, math_ = "ieee", max_kernels_;
  std::vector<std::string> parameters_;
};

/// The first Ctrl-C or SIGTERM then only asks jobs to stop.
void survive_first_signal();

/// Shows progress on standard error: redrawn in place on a terminal, else a line every few seconds.
void show_progress(const DeviceInfo& device, const tuner::Progress& progress);
/// Takes the progress line off a terminal.
void clear_progress();

/// Prints what came of a job, and then throws Error if it failed.
void print_reports(const tuner::TuningJob& job, const std::vector<tuner::Report>& reports);

}  // namespace gemmsmith::cli
