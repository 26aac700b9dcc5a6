// The little that the tuner needs of MPI. It lives in a module of its own, which is loaded only under an MPI
// launcher, so that the program runs where no MPI is installed.
#pragma once

#include <optional>
#include <string>

namespace gemmsmith::tuner {

/// Thread-safe. Messages from one rank with one tag arrive in order.
class Messenger {
 public:
  /// Among some ranks.
  struct Place {
    int rank = 0, size = 1;
  };
  Place in_job, on_machine;

  virtual ~Messenger() = default;
  /// Never waits. The message moves on during later calls of `poll`.
  virtual void send(int rank, int tag, std::string bytes) = 0;
  /// Nothing if no message has come yet.
  virtual std::optional<std::string> poll(int rank, int tag) = 0;
  /// Waits for all ranks to do the same.
  virtual void finish() = 0;
};

}  // namespace gemmsmith::tuner

/// The module's entry point: starts MPI, once.
extern "C" [[gnu::visibility("default")]] gemmsmith::tuner::Messenger* gemmsmith_mpi_start();
