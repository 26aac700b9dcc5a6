// What the drop-in says on standard error.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "dropin/intercepted.h"
#include "runtime/selection/choice.h"

namespace gemmsmith::preload {

void warn(const std::string& message);

/// GEMMSMITH_LOG. At level 1 it counts calls by their fate; at 2 it also names each problem's, when first
/// seen. Thread-safe.
class Tally {
 public:
  explicit Tally(int level);

  void served(const Intercepted& call, const Choice& choice);
  void forwarded(const Intercepted& call, std::string_view why, const Choice* choice = nullptr);
  /// Says nothing in a forked child, which inherited the counts.
  void print_summary();

 private:
  void mention(const Intercepted& call, const std::string& fate, const Choice* choice);

  int level_;
  pid_t process_;
  std::mutex mutex_;
  int64_t served_ = 0;
  std::map<std::string, int64_t> forwarded_;
  std::set<std::pair<Problem, std::string>> mentioned_;
};

}  // namespace gemmsmith::preload
