// Runs a program with the drop-in in all of its processes, and gathers what they leave behind.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "problems/workload.h"
#include "tools/cli/program/program.h"

namespace gemmsmith::cli {

/// LD_PRELOAD as we were given it, less any drop-in.
std::string other_preloads();

class PreloadedRun {
 public:
  /// The processes report to a folder beside `file`, which ranks on other machines are likely to share, or in
  /// TMPDIR if that place is read-only. Throws Error if the drop-in is not installed.
  explicit PreloadedRun(const std::string& file);

  /// Each ends by saying how many calls were seen, served and forwarded, and why.
  Ending run(const Program& program, Variables variables);
  /// Also gives what all processes recorded, as one workload.
  Ending record(const Program& program, Workload& recorded);
  /// Where that workload cannot be saved: leaves each process's log behind, and says where.
  void keep_logs();
  /// The paths of those that were loaded in the processes that made calls.
  [[nodiscard]] std::vector<std::string> vendor_libraries() const;
  /// How many calls the last run served.
  [[nodiscard]] int64_t served() const { return served_; }

 private:
  std::string preload_;
  TemporaryFolder folder_;
  std::optional<TemporaryFolder> link_folder_;
  int64_t served_ = 0;
};

}  // namespace gemmsmith::cli
