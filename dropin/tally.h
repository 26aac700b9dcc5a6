// Counts of calls by their fate: kept by the drop-in, and added up by the command that started the program.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gemmsmith::preload {

/// Names the folder in which each process keeps its tally.
constexpr const char* kTallyVariable = "GEMMSMITH_TALLY";
/// A file in that folder, which shows that some process loaded the drop-in.
constexpr const char* kLoadedMark = "loaded";
/// Another, to which each process that makes a call adds the paths of its vendor's libraries, one on a line.
constexpr const char* kLibrariesFile = "libraries";

constexpr std::string_view kServed = "served", kPicked = "picked", kFailed = "failed";
constexpr std::string_view kNoDatabase = "GEMMSMITH_DB is not set";
/// Not a fate: recorded calls that a graph captured, which have a fate too.
constexpr std::string_view kCaptured = "captured";

constexpr bool is_reason_to_forward(std::string_view fate) {
  return fate != kServed && fate != kPicked && fate != kFailed && fate != kCaptured;
}

/// We do not see a graph's replays, so a captured call is recorded as this many.
constexpr int kAssumedReplays = 100;

using Counts = std::map<std::string, int64_t, std::less<>>;

/// One process's counts.
class Tally {
 public:
  /// Given a folder, they live in a mapped file there, which costs a call nothing and is complete however the
  /// process ends. Throws Error if that cannot be made.
  explicit Tally(const std::string& folder = "");
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  ~Tally();

  /// One thread at a time.
  void add(std::string_view fate);
  /// By any thread at any time. Counts nothing, and returns false, for a fate that has no row yet.
  bool add_if_known(std::string_view fate);
  [[nodiscard]] Counts counts() const;

  /// The sum of all tallies in a folder.
  static Counts read_all(const std::string& folder);
  /// Whether a process that has one there, or a child that it forked, is still running.
  static bool is_any_in_use(const std::string& folder);

 private:
  struct Row {
    std::atomic<int64_t> calls;
    std::atomic<uint8_t> length;  ///< Set once the text is.
    std::array<char, 247> text;

    [[nodiscard]] std::string_view fate() const {
      return std::string_view(text.data(), text.size()).substr(0, length);
    }
  };
  using Rows = std::array<Row, 128>;

  static void add_up(const Rows& rows, Counts& counts);

  Rows* rows_;
};

int64_t total_calls(const Counts& counts);
/// By our kernels or by picks.
int64_t served_calls(const Counts& counts);

/// "served N of M calls", and then a line for each other fate, the commonest first. Scripts read these.
std::vector<std::string> summary_of(const Counts& counts);

}  // namespace gemmsmith::preload
