// What the drop-in says on standard error.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "base/fork.h"
#include "dropin/intercepted.h"
#include "runtime/selection/choice.h"

namespace gemmsmith::preload {

void warn(const std::string& message);

/// GEMMSMITH_LOG. At level 1 it counts calls by their fate; at 2 it also names each problem's, when first
/// seen. Thread-safe.
class CallReport {
 public:
  explicit CallReport(int level) : level_(level) {}

  void served(const Intercepted& call, const Choice& choice);
  void forwarded(const Intercepted& call, std::string_view why, const Choice* choice = nullptr);
  /// Of this process's own calls. A forked child that made none says nothing.
  void print_summary();

 private:
  void forget_inherited_calls();
  void mention(const Intercepted& call, const std::string& fate, const Choice* choice);

  int level_;
  int generation_ = fork_generation();  ///< Of the process that the counts belong to.
  ForkSafeMutex mutex_;
  int64_t served_ = 0;
  std::map<std::string, int64_t> forwarded_;
  std::set<std::pair<Problem, std::string>> mentioned_;
};

}  // namespace gemmsmith::preload
