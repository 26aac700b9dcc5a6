#pragma once

#include <sys/types.h>

#include <string>
#include <unordered_map>
#include <utility>

#include "base/fork.h"
#include "problems/problem.h"

namespace gemmsmith::preload {

/// GEMMSMITH_RECORD: appends a rocblas-bench line for each distinct problem, and rewrites its count in place
/// at every call, so the file is small and is complete whenever the process dies. Thread-safe.
class Recorder {
 public:
  /// In the pattern, "%p" stands for the process id and "%h" for the host's name.
  explicit Recorder(std::string pattern) : pattern_(std::move(pattern)) {}

  [[nodiscard]] bool is_on() const { return !pattern_.empty(); }
  /// After a failure it warns, and records no more.
  void add(const Problem& problem, int64_t calls);

 private:
  struct Line {
    off_t count_offset;
    int64_t calls;
  };

  bool open_for_this_process();
  bool append(const Problem& problem, int64_t calls);

  const std::string pattern_;
  ForkSafeMutex mutex_;
  std::string path_;
  int generation_ = -1;  ///< Of the process that opened the file.
  int file_ = -1;
  std::pair<dev_t, ino_t> identity_;
  bool failed_ = false;
  std::unordered_map<Problem, Line, ProblemHash> lines_;
};

}  // namespace gemmsmith::preload
