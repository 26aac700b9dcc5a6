#include "dropin/tally.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace gemmsmith::preload {
namespace {

constexpr std::string_view kSuffix = ".tally";

void* map_new_file(const std::string& folder, size_t bytes) {
  std::string path = fmt::format("{}/XXXXXX{}", folder, kSuffix);
  const int file = mkostemps(path.data(), kSuffix.size(), O_CLOEXEC);
  if (file < 0) return MAP_FAILED;
  flock(file, LOCK_SH | LOCK_NB);  // The mapping keeps the lock, until the process ends.
  // With its space reserved, a full disk cannot fault a later store.
  errno = posix_fallocate(file, 0, static_cast<off_t>(bytes));
  void* memory = errno == 0 ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  return memory;
}

int64_t count_of(const Counts& counts, std::string_view fate) {
  const auto found = counts.find(fate);
  return found == counts.end() ? 0 : found->second;
}

}  // namespace

Tally::Tally(const std::string& folder) {
  void* memory = folder.empty()
                     ? mmap(nullptr, sizeof(Rows), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                     : map_new_file(folder, sizeof(Rows));
  if (memory == MAP_FAILED) {
    const char* why = errno != ENOENT
                          ? std::strerror(errno)
                          : "this process has outlived the gemmsmith command, or does not share its folder";
    throw Error(fmt::format("cannot count calls in {}: {}", folder, why));
  }
  rows_ = static_cast<Rows*>(memory);
}

Tally::~Tally() { munmap(rows_, sizeof(Rows)); }

bool Tally::add_if_known(std::string_view fate) {
  for (Row& row : *rows_) {
    if (row.length == 0) break;
    if (row.fate() != fate.substr(0, sizeof row.text)) continue;
    ++row.calls;
    return true;
  }
  return false;
}

void Tally::add(std::string_view fate) {
  if (add_if_known(fate)) return;
  // Reasons may hold numbers, so there is no end to them.
  constexpr size_t kKeptForFixedFates = 5;
  constexpr std::string_view kOthers = "of other reasons";
  const bool is_fixed = !is_reason_to_forward(fate) || fate == kOthers;
  Row* row = std::ranges::find_if(*rows_, [](const Row& r) { return r.length == 0; });
  if (!is_fixed && row >= rows_->end() - kKeptForFixedFates - 1) return add(kOthers);
  row->length = static_cast<uint8_t>(fate.copy(row->text.data(), row->text.size()));
  ++row->calls;
}

void Tally::add_up(const Rows& rows, Counts& counts) {
  for (const Row& row : rows) {
    if (row.calls != 0) counts[std::string(row.fate())] += row.calls;
  }
}

Counts Tally::counts() const {
  Counts counts;
  add_up(*rows_, counts);
  return counts;
}

Counts Tally::read_all(const std::string& folder) {
  Counts counts;
  const auto rows = std::make_unique<Rows>();
  std::error_code ignored;  // The program may have removed the folder.
  for (const auto& file : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string bytes = file.path().extension() == kSuffix ? file_bytes(file.path()) : "";
    if (bytes.size() != sizeof(Rows)) continue;
    std::memcpy(static_cast<void*>(rows->data()), bytes.data(), bytes.size());
    add_up(*rows, counts);
  }
  return counts;
}

bool Tally::is_any_in_use(const std::string& folder) {
  std::error_code ignored;
  return std::ranges::any_of(std::filesystem::directory_iterator(folder, ignored), [](const auto& entry) {
    const int file = open(entry.path().c_str(), O_RDWR | O_CLOEXEC);
    const bool is_locked = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
    return is_locked;
  });
}

int64_t total_calls(const Counts& counts) {
  int64_t calls = 0;
  for (const auto& [fate, count] : counts) calls += fate == kCaptured ? 0 : count;
  return calls;
}

int64_t served_calls(const Counts& counts) { return count_of(counts, kServed) + count_of(counts, kPicked); }

std::vector<std::string> summary_of(const Counts& counts) {
  const int64_t picked = count_of(counts, kPicked), captured = count_of(counts, kCaptured);
  std::vector<std::string> lines{
      fmt::format("served {} of {}", served_calls(counts), counted(total_calls(counts), "call"))};
  if (picked != 0)
    lines.push_back(
        fmt::format("picked {} of those served: a faster algorithm of the vendor's ran them", picked));
  std::vector<std::pair<int64_t, std::string_view>> reasons;
  for (const auto& [fate, count] : counts) {
    if (is_reason_to_forward(fate)) reasons.emplace_back(-count, fate);
  }
  std::ranges::sort(reasons);
  for (const auto& [negated, why] : reasons)
    lines.push_back(fmt::format("forwarded {}, as {}", -negated, why));
  if (const int64_t failed = count_of(counts, kFailed); failed != 0)
    lines.push_back(
        fmt::format("returned an error from {}, which failed after overwriting an input", failed));
  if (captured != 0) {
    lines.push_back(
        fmt::format("graphs captured {} of those served or forwarded; the log weighs each as {} calls",
                    captured, kAssumedReplays));
  }
  return lines;
}

}  // namespace gemmsmith::preload
