// What the drop-in says on standard error, and to the command that started the program.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>

#include "base/fork.h"
#include "dropin/intercepted.h"
#include "dropin/tally.h"
#include "runtime/selection/choice.h"

namespace gemmsmith::preload {

/// Counts calls by their fate, if a command or GEMMSMITH_LOG asks for that. At level 1 it prints the counts
/// at exit; at 2 it also names each problem's fate, when first seen. Thread-safe.
class CallReport {
 public:
  explicit CallReport(int level);

  /// `fate` is kServed, kPicked, or why the call is forwarded.
  void add(const Intercepted& call, std::string_view fate, const Choice* choice = nullptr);
  void add_captured();
  /// Of this process's own calls. A forked child that made none says nothing.
  void print_summary();

 private:
  Tally& own_tally();
  void mention(const Intercepted& call, std::string_view fate, const Choice* choice);

  const int level_;
  const std::string folder_;
  const bool counts_ = level_ > 0 || !folder_.empty();
  ForkSafeMutex mutex_;
  std::array<std::atomic<bool>, 2>
      noted_libraries_{};             ///< At the first plain call, and at the first Lt call.
  std::atomic<int> generation_ = -1;  ///< Of the process that the rest belongs to.
  std::optional<Tally> tally_;
  std::set<std::pair<Problem, std::string>> mentioned_;
};

}  // namespace gemmsmith::preload
