#include "base/processes/worker.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <map>
#include <thread>

#include "base/stopwatch.h"
#include "base/text.h"

namespace gemmsmith {
namespace {

constexpr std::string_view kWorkerFlag = "--gemmsmith-worker";

/// Without `serve_if_worker`, a worker would run the whole program again, and start workers of its own.
bool can_serve = false;

std::map<std::string, WorkerRole::Serve>& roles() {
  static std::map<std::string, WorkerRole::Serve> all;
  return all;
}

/// Repeats a send or a receive until all is moved; false if the link ends first.
bool transfer_all(size_t bytes, const auto& transfer) {
  for (size_t done = 0; done < bytes;) {
    const ssize_t moved = transfer(done, bytes - done);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    done += moved;
  }
  return true;
}

void append_size(std::string& frame, uint64_t size) {
  frame.append(reinterpret_cast<const char*>(&size), sizeof size);
}

std::pair<Descriptor, Descriptor> socket_pair() {
  if (!can_serve) throw Error("this program cannot start workers: its main must call serve_if_worker");
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw Error(fmt::format("cannot start a worker process: {}", std::strerror(errno)));
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// Even a worker that hangs must not outlive its parent.
void die_with_parent() {
  std::thread([] {
    pollfd link{.fd = Process::kChannel, .events = POLLRDHUP};
    while (poll(&link, 1, -1) < 0) {
    }
    kill(-getpid(), SIGKILL);
  }).detach();
}

}  // namespace

void Channel::send(const Message& message) const {
  std::string frame;
  append_size(frame, message.size());
  for (const auto& part : message) {
    append_size(frame, part.size());
    frame += part;
  }
  transfer_all(frame.size(), [&](size_t done, size_t left) {
    return ::send(socket_.number(), frame.data() + done, left, MSG_NOSIGNAL);
  });
}

std::optional<Message> Channel::receive() const {
  const auto read = [&](void* to, size_t bytes) {
    return transfer_all(bytes, [&](size_t done, size_t left) {
      return recv(socket_.number(), static_cast<char*>(to) + done, left, 0);
    });
  };
  uint64_t size = 0;
  if (!read(&size, sizeof size)) return std::nullopt;
  Message message(size);
  for (auto& part : message) {
    if (!read(&size, sizeof size)) return std::nullopt;
    part.resize(size);
    if (!read(part.data(), size)) return std::nullopt;
  }
  return message;
}

bool Channel::ready(std::chrono::duration<double> patience) const {
  const Stopwatch waited;
  pollfd link{.fd = socket_.number(), .events = POLLIN};
  for (;;) {
    const double left = std::clamp(patience.count() - waited.seconds(), 0.0, 1e6);
    const int events = poll(&link, 1, static_cast<int>(std::ceil(left * 1000)));
    if (events >= 0 || errno != EINTR) return events != 0;
  }
}

void Channel::close() const { shutdown(socket_.number(), SHUT_RDWR); }

WorkerRole::WorkerRole(const char* name, Serve serve) : name_(name) { roles()[name] = serve; }

Worker::Worker(const WorkerRole& role) : Worker(role, socket_pair()) {}

Worker::Worker(const WorkerRole& role, std::pair<Descriptor, Descriptor> sockets)
    : channel_(std::move(sockets.first)),
      process_({"/proc/self/exe", std::string(kWorkerFlag), role.name()}, sockets.second) {}

std::optional<Message> Worker::receive(std::chrono::duration<double> patience) {
  if (!channel_.ready(patience)) return std::nullopt;
  if (auto message = channel_.receive()) return message;
  process_.kill();
  constexpr off_t kLastBytes = 2000;
  const std::string last_words(trim(process_.output(kLastBytes)));
  const std::string why =
      fmt::format("the worker process {}{}{}", process_.ending(), last_words.empty() ? "" : ": ", last_words);
  if (process_.was_killed()) throw WorkerKilled(why);
  throw WorkerLost(why);
}

void serve_if_worker(int argc, char** argv) {
  can_serve = true;
  if (argc != 3 || argv[1] != kWorkerFlag || !roles().contains(argv[2])) return;
  prctl(PR_SET_NAME, "gemmsmith-work");
  fcntl(Process::kChannel, F_SETFD, FD_CLOEXEC);
  die_with_parent();
  const Channel parent{Descriptor(Process::kChannel)};
  int status = 0;
  try {
    roles()[argv[2]](parent);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    status = 1;
  }
  std::fflush(nullptr);
  _exit(status);  // The exit handlers of a library that has just failed may hang.
}

}  // namespace gemmsmith
