#include "dropin/call_report.h"

#include <fmt/core.h>

#include <cstdio>
#include <utility>

#include "base/text.h"

namespace gemmsmith::preload {

void warn(const std::string& message) { std::fprintf(stderr, "gemmsmith: %s\n", message.c_str()); }

void CallReport::forget_inherited_calls() {
  if (std::exchange(generation_, fork_generation()) == fork_generation()) return;
  served_ = 0;
  forwarded_.clear();
  mentioned_.clear();
}

void CallReport::served(const Intercepted& call, const Choice& choice) {
  if (level_ == 0) return;
  const std::lock_guard lock(mutex_);
  forget_inherited_calls();
  ++served_;
  mention(call, "served", &choice);
}

void CallReport::forwarded(const Intercepted& call, std::string_view why, const Choice* choice) {
  if (level_ == 0) return;
  const std::lock_guard lock(mutex_);
  forget_inherited_calls();
  ++forwarded_[std::string(why)];
  mention(call, fmt::format("forwarded, as {}", why), choice);
}

void CallReport::mention(const Intercepted& call, const std::string& fate, const Choice* choice) {
  if (level_ < 2 || !mentioned_.emplace(call.problem, call.routine + fate).second) return;
  std::string line = fmt::format("{} {}: {}", call.routine, describe(call.problem), fate);
  if (choice != nullptr && choice->match != Match::none) {
    line += fmt::format("; {} ({}", choice->solution.name(),
                        choice->basis == Basis::pin ? "pinned" : name_of(choice->match));
    if (choice->speedup) line += fmt::format(", {:.2f}x the vendor's speed", *choice->speedup);
    line += fmt::format(", {} bytes of workspace)", choice->workspace_bytes);
  }
  warn(line);
}

void CallReport::print_summary() {
  if (level_ == 0) return;
  const std::lock_guard lock(mutex_);
  if (generation_ != fork_generation()) return;
  int64_t calls = served_;
  for (const auto& [why, count] : forwarded_) calls += count;
  warn(fmt::format("served {} of {}", served_, counted(calls, "call")));
  for (const auto& [why, count] : forwarded_) warn(fmt::format("forwarded {}, as {}", count, why));
}

}  // namespace gemmsmith::preload
