// All the devices that a job may use: this machine's, and under mpirun or srun those of every rank.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "tuner/mpi/messenger.h"
#include "tuner/workers/card.h"

namespace gemmsmith::tuner {

using Cards = std::vector<std::unique_ptr<Card>>;

/// The devices that `device` means for one of the ranks on this machine: "all", one by name, or "" for the
/// first. Where no device is named, the ranks deal them out.
std::vector<std::string> devices_named(const std::string& device, Messenger::Place on_machine = {});

/// Rank 0 leads: it alone reads the input, searches, compiles and writes. The other ranks only pass its
/// requests to their workers, and so need no shared files.
class Fleet {
 public:
  /// Throws InputError if several ranks were launched, but MPI cannot be loaded or does not connect them.
  explicit Fleet(const std::string& device);
  /// The leader tells the other ranks to exit.
  ~Fleet();

  [[nodiscard]] bool leads() const { return messenger_ == nullptr || messenger_->in_job.rank == 0; }
  /// For the leader: starts a worker for every device, side by side. The fleet must outlive them.
  Cards open_cards();
  /// For the others: serves the leader until it says to exit.
  void follow();

 private:
  struct RemoteDevice {
    int rank, tag;
    std::string name;
  };

  Messenger* messenger_;
  std::vector<std::string> own_devices_;
  std::vector<RemoteDevice> remote_devices_;
  std::atomic<bool> rank_lost_ = false;
};

}  // namespace gemmsmith::tuner
