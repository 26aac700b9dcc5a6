#include "base/processes/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/error.h"

namespace gemmsmith {

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Process::Process(const std::vector<std::string>& command, const Descriptor& channel)
    : output_(memfd_create("gemmsmith-output", MFD_CLOEXEC)), leads_group_(channel.number() >= 0) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output_.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output_.number(), STDERR_FILENO);
  if (leads_group_) posix_spawn_file_actions_adddup2(&files, channel.number(), kChannel);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (leads_group_) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  const int error =
      posix_spawnp(&id_, command[0].c_str(), &files, &attributes, pointers_to(command).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw Error(fmt::format("cannot run {}: {}", command[0], std::strerror(error)));
}

bool Process::wait() {
  while (id_ != 0 && waitpid(id_, &status_, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return status_ == 0;
}

void Process::kill() {
  if (id_ != 0) ::kill(leads_group_ ? -id_ : id_, SIGKILL);
  wait();
}

bool Process::was_killed() const {
  return WIFSIGNALED(status_) && (WTERMSIG(status_) == SIGKILL || WTERMSIG(status_) == SIGTERM);
}

std::string Process::ending() const {
  if (WIFSIGNALED(status_)) {
    return fmt::format("{} ({})", was_killed() ? "was stopped from outside" : "crashed",
                       strsignal(WTERMSIG(status_)));
  }
  return fmt::format("exited with status {}", WEXITSTATUS(status_));
}

std::string Process::output(off_t most_bytes) const {
  struct stat file {};
  if (fstat(output_.number(), &file) != 0) return "";
  const off_t bytes = std::min(file.st_size, most_bytes);
  std::string text(bytes, '\0');
  text.resize(std::max<ssize_t>(0, pread(output_.number(), text.data(), bytes, file.st_size - bytes)));
  return text;
}

}  // namespace gemmsmith
