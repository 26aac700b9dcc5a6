#include "dropin/recorder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/host.h"
#include "problems/log_lines.h"

namespace gemmsmith::preload {
namespace {

std::string count_field(int64_t calls) { return fmt::format("{:<12}\n", calls); }

std::string replaced(std::string text, std::string_view mark, const std::string& value) {
  for (size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at + value.size()))
    text.replace(at, mark.size(), value);
  return text;
}

std::pair<dev_t, ino_t> identity_of(int descriptor) {
  struct stat file {};
  fstat(descriptor, &file);
  return {file.st_dev, file.st_ino};
}

}  // namespace

void Recorder::add(const Problem& problem, int64_t calls) {
  const std::lock_guard lock(mutex_);
  if (failed_ && generation_ == fork_generation()) return;
  if (!open_for_this_process()) {
    failed_ = true;
  } else if (const auto line = lines_.find(problem); line != lines_.end()) {
    const std::string field = count_field(line->second.calls += calls);
    failed_ = pwrite(file_, field.data(), field.size(), line->second.count_offset) != std::ssize(field);
  } else {
    failed_ = !append(problem, calls);
  }
  if (failed_) say(fmt::format("cannot record to {}: {}", path_, std::strerror(errno)));
}

/// A forked child starts a log of its own. A daemon may have closed our descriptor, and reused its number.
bool Recorder::open_for_this_process() {
  const bool still_ours = file_ >= 0 && identity_of(file_) == identity_;
  if (still_ours && generation_ == fork_generation()) return true;
  generation_ = fork_generation();
  lines_.clear();
  if (still_ours) close(file_);
  utsname host{};
  uname(&host);
  path_ = replaced(replaced(pattern_, "%p", std::to_string(getpid())), "%h", host.nodename);
  file_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file_ >= 0) identity_ = identity_of(file_);
  return file_ >= 0;
}

/// Processes that share a file each append lines of their own.
bool Recorder::append(const Problem& problem, int64_t calls) {
  std::string line = bench_line(problem, 1);
  line.pop_back();  // The count, which comes last.
  const auto count_at = std::ssize(line);
  line += count_field(calls);

  const auto set_flags = [this](int flags) { return fcntl(file_, F_SETFL, flags) == 0; };
  if (!set_flags(O_APPEND) || write(file_, line.data(), line.size()) != std::ssize(line)) return false;
  lines_[problem] = {lseek(file_, 0, SEEK_CUR) - std::ssize(line) + count_at, calls};
  return set_flags(0);  // In append mode, pwrite ignores its offset.
}

}  // namespace gemmsmith::preload
