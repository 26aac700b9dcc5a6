// Worker processes, for work that may crash or hang.
//
// A worker is this same program started afresh, so it is safe whatever threads or GPU contexts the parent
// has. A program that starts workers calls `serve_if_worker` at the top of `main`.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/processes/process.h"

namespace gemmsmith {

/// Any number of parts, of any bytes.
using Message = std::vector<std::string>;

/// The worker crashed or exited. The message says how, and holds the end of its output.
struct WorkerLost : Error {
  using Error::Error;
};

/// Something outside ended the worker, so its work is not to blame.
struct WorkerKilled : WorkerLost {
  using WorkerLost::WorkerLost;
};

/// One end of the link between a worker and its parent. One thread may send while another receives.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  /// Does nothing if the other end has gone.
  void send(const Message& message) const;
  /// Waits for a message; nothing once the other end has gone.
  [[nodiscard]] std::optional<Message> receive() const;
  /// Whether a message, or the end, comes within `patience`.
  [[nodiscard]] bool ready(std::chrono::duration<double> patience) const;
  /// Ends the link for both sides, and wakes whoever waits on it.
  void close() const;

 private:
  Descriptor socket_;
};

/// What a worker can be started to do. Define each as a global, in the file that starts such workers.
class WorkerRole {
 public:
  using Serve = void (*)(const Channel& parent);
  WorkerRole(const char* name, Serve serve);
  [[nodiscard]] const char* name() const { return name_; }

 private:
  const char* name_;
};

/// The parent's side. The worker and all that it started end with this object, or with the parent's process.
class Worker {
 public:
  explicit Worker(const WorkerRole& role);

  void send(const Message& message) { channel_.send(message); }
  /// Nothing if no message comes within `patience`; the worker then carries on. Throws WorkerLost.
  std::optional<Message> receive(std::chrono::duration<double> patience);
  /// Ends the worker, and makes `receive` throw. Any thread may call this.
  void abandon() const { channel_.close(); }

 private:
  Worker(const WorkerRole& role, std::pair<Descriptor, Descriptor> sockets);

  Channel channel_;
  Process process_;
};

/// Does not return if the arguments are a worker's.
void serve_if_worker(int argc, char** argv);

}  // namespace gemmsmith
