#include "dropin/call_report.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/host.h"
#include "base/shared_library.h"

namespace gemmsmith::preload {
namespace {

/// Lets the command tell a program that made no call from one that never loaded us.
[[gnu::constructor]] void mark_as_loaded() {
  const std::string folder = environment(kTallyVariable);
  if (folder.empty()) return;
  const int file = open((folder + "/" + kLoadedMark).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file >= 0) close(file);
}

/// Lets `tune` time the very libraries that the program uses. AMD's need the HIP runtime that they came with.
void note_libraries(const std::string& folder) {
  constexpr std::array kNames{"libcublasLt.so", "librocblas.so", "libhipblaslt.so", "libamdhip64"};
  std::string lines;
  std::error_code ignored;
  for (const std::filesystem::path path : loaded_libraries()) {
    if (std::ranges::any_of(kNames,
                            [&](const char* name) { return path.filename().string().starts_with(name); }))
      lines += std::filesystem::absolute(path, ignored).string() + "\n";
  }
  std::ofstream(folder + "/" + kLibrariesFile, std::ios::app) << lines;
}

}  // namespace

CallReport::CallReport(int level) : level_(level), folder_(environment(kTallyVariable)) {}

/// A forked child starts afresh.
Tally& CallReport::own_tally() {
  if (generation_ == fork_generation()) return *tally_;
  mentioned_.clear();
  try {
    tally_.emplace(folder_);
  } catch (const Error& error) {
    say(error.what());
    tally_.emplace();
  }
  generation_ = fork_generation();
  return *tally_;
}

void CallReport::add(const Intercepted& call, std::string_view fate, const Choice* choice) {
  if (!counts_) return;
  std::atomic<bool>& noted = noted_libraries_[call.lt_handle != nullptr ? 1 : 0];
  if (level_ < 2 && noted && generation_ == fork_generation() && tally_->add_if_known(fate)) return;
  const std::lock_guard lock(mutex_);
  own_tally().add(fate);
  if (!noted.exchange(true) && !folder_.empty()) note_libraries(folder_);
  if (level_ >= 2) mention(call, fate, choice);
}

void CallReport::add_captured() {
  if (!counts_) return;
  const std::lock_guard lock(mutex_);
  own_tally().add(kCaptured);
}

void CallReport::mention(const Intercepted& call, std::string_view fate, const Choice* choice) {
  if (!mentioned_.emplace(call.problem, call.routine + std::string(fate)).second) return;
  std::string line = call.routine;
  if (call.problem != Problem{}) line += " " + describe(call.problem);
  line += fmt::format(": {}{}", is_reason_to_forward(fate) ? "forwarded, as " : "", fate);
  if (choice != nullptr && choice->match != Match::none) {
    line += fmt::format("; {} ({}", choice->solution.name(),
                        choice->basis == Basis::pin ? "pinned" : name_of(choice->match));
    if (choice->speedup) line += fmt::format(", {:.2f}x the vendor's speed", *choice->speedup);
    line += fmt::format(", {} bytes of workspace)", choice->workspace_bytes);
  }
  say(line);
}

void CallReport::print_summary() {
  if (level_ == 0) return;
  const std::lock_guard lock(mutex_);
  if (generation_ != fork_generation()) return;
  for (const std::string& line : summary_of(tally_->counts())) say(line);
}

}  // namespace gemmsmith::preload
