#pragma once

#include <map>
#include <string>
#include <vector>

#include "problems/logs/sweep.h"
#include "problems/support.h"

namespace gemmsmith::cli {

/// INPUT: logs, models' configs, `--size` sweeps or rocblas-bench's own flags, narrowed by `--op`, `--type`
/// and `--top`.
struct Input {
  std::vector<std::string> paths, sizes, ops, types, assume, tokens;
  std::string top, columns, name, tensor_parallel;
  bool skip_bad_lines = false;
  std::map<std::string, std::string> bench_values;
  std::map<std::string, bool> bench_switches;

  /// Whether the user gave any.
  [[nodiscard]] bool given() const;
  /// One workload for each log. Notes on what was skipped or assumed go to standard error.
  /// Throws InputError if there is no input, or no problem is left in it.
  [[nodiscard]] std::vector<Workload> workloads() const;
  /// All of them as one.
  [[nodiscard]] Workload merged() const;
  /// The same workloads with their notes, and nothing printed.
  [[nodiscard]] std::vector<logs::Reading> readings() const;
  /// Throws the InputError that the flags or files would cause once a program's recording is added.
  void check_before_recording() const;

 private:
  /// Before narrowing. A trial adds a sample of a recording, and leaves out what can be read only once.
  [[nodiscard]] std::vector<logs::Reading> read_all(bool trial) const;
  [[nodiscard]] logs::Sweep sweep() const;
  [[nodiscard]] std::vector<std::string> bench_arguments() const;
};

/// The value of `flag`. Throws InputError unless it is a whole number above 0.
int64_t positive_number(const std::string& text, std::string_view flag);

/// Leaves out the problems that have no kernels, and counts each reason on standard error. Throws InputError
/// if no problem is left.
std::vector<Workload> only_supported(std::vector<Workload> workloads,
                                     decltype(why_unsupported) why_not = why_unsupported);

}  // namespace gemmsmith::cli
