#include "tuner/mpi/messenger.h"

#include <mpi.h>

#include <list>
#include <mutex>

namespace gemmsmith::tuner {
namespace {

Messenger::Place place_in(MPI_Comm ranks) {
  Messenger::Place place;
  MPI_Comm_rank(ranks, &place.rank);
  MPI_Comm_size(ranks, &place.size);
  return place;
}

/// MPI's errors are left fatal: the launcher then ends the job, and the same command resumes it.
class MpiMessenger final : public Messenger {
 public:
  MpiMessenger() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    in_job = place_in(MPI_COMM_WORLD);
    on_machine = place_in(machine);
    MPI_Comm_free(&machine);
  }

  void send(int rank, int tag, std::string bytes) override {
    const std::scoped_lock lock(mutex_);
    Outgoing& message = outgoing_.emplace_back(Outgoing{std::move(bytes)});
    MPI_Isend(message.bytes.data(), static_cast<int>(message.bytes.size()), MPI_BYTE, rank, tag,
              MPI_COMM_WORLD, &message.request);
  }

  std::optional<std::string> poll(int rank, int tag) override {
    const std::scoped_lock lock(mutex_);
    outgoing_.remove_if([](Outgoing& message) {
      int delivered = 0;
      MPI_Test(&message.request, &delivered, MPI_STATUS_IGNORE);
      return delivered != 0;
    });
    int arrived = 0, size = 0;
    MPI_Status status;
    MPI_Iprobe(rank, tag, MPI_COMM_WORLD, &arrived, &status);
    if (arrived == 0) return std::nullopt;
    MPI_Get_count(&status, MPI_BYTE, &size);
    std::string bytes(size, '\0');
    MPI_Recv(bytes.data(), size, MPI_BYTE, rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return bytes;
  }

  void finish() override {
    const std::scoped_lock lock(mutex_);
    for (Outgoing& message : outgoing_) MPI_Wait(&message.request, MPI_STATUS_IGNORE);
    MPI_Finalize();
  }

 private:
  struct Outgoing {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  std::mutex mutex_;
  std::list<Outgoing> outgoing_;
};

}  // namespace
}  // namespace gemmsmith::tuner

gemmsmith::tuner::Messenger* gemmsmith_mpi_start() {
  static gemmsmith::tuner::MpiMessenger messenger;
  return &messenger;
}
