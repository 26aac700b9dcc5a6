#include "tuner/workers/fleet.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <thread>

#include "base/host.h"
#include "base/shared_library.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "base/threads.h"
#include "runtime/device.h"

namespace gemmsmith::tuner {
namespace {

constexpr const char* kModule = "libgemmsmith_mpi.so";
/// Seconds beyond a worker's own deadline after which its rank counts as dead.
constexpr double kRankTimeout = 60;
constexpr double kForEver = std::numeric_limits<double>::infinity();

/// As Open MPI, MPICH or Slurm tells its processes. mpirun's word comes first, as it may run within Slurm.
int64_t ranks_launched() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto size = to_integer(environment(name))) return *size;
  }
  return 1;
}

Messenger* join_job() {
  const int64_t launched = ranks_launched();
  if (launched <= 1) return nullptr;
  const auto beside_program = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  decltype(gemmsmith_mpi_start)* start = nullptr;
  try {
    const char* symbol = "gemmsmith_mpi_start";
    SharedLibrary({.names = {kModule}, .installations = {beside_program}}, symbol).bind(start, symbol);
  } catch (const Error& error) {
    throw InputError(
        fmt::format("several ranks were launched, but MPI is not available ({}); install MPI and build "
                    "gemmsmith again, or launch one process",
                    error.what()));
  }
  Messenger* const messenger = start();
  if (messenger->in_job.size > 1) return messenger;
  // Each rank would take the first GPU, and spoil the others' timings.
  messenger->finish();
  throw InputError(fmt::format(
      "{} tasks were launched, but MPI started this one alone; launch with srun --mpi=pmix or with the "
      "mpirun of gemmsmith's own MPI, or launch one task with --device all",
      launched));
}

/// One device's traffic with one rank. A message travels as the number of its parts, and then each.
struct Route {
  Messenger& messenger;
  int rank, tag;

  void send(const Message& message) const {
    messenger.send(rank, tag, std::to_string(message.size()));
    for (const std::string& part : message) messenger.send(rank, tag, part);
  }

  [[nodiscard]] std::optional<Message> receive(double timeout) const {
    const Stopwatch waited;
    Message parts;
    while (parts.empty() || parts.size() <= std::stoul(parts.front())) {
      if (auto part = messenger.poll(rank, tag)) {
        parts.push_back(std::move(*part));
      } else if (waited.seconds() > timeout) {
        return std::nullopt;
      } else {
        // MPI's own waiting would spin on a core that the compiler or a CPU kernel needs.
        std::this_thread::sleep_for(
            std::chrono::duration<double>(std::clamp(waited.seconds() / 16, 2e-5, 1e-2)));
      }
    }
    return Message(parts.begin() + 1, parts.end());
  }
};

/// A request goes with its timeout as a last part. An empty message tells the rank to exit.
Link remote_link(const Route& route, std::atomic<bool>& rank_lost) {
  return [route, &rank_lost, silent = false](const WorkerRequest& request, double timeout) mutable {
    if (!silent) {
      Message message = to_message(request);
      message.push_back(fmt::format("{}", timeout));
      route.send(message);
      if (const auto answer = route.receive(timeout + kRankTimeout)) return to_reply(*answer);
    }
    rank_lost = silent = true;
    throw CardLost(fmt::format("rank {} no longer answers", route.rank));
  };
}

}  // namespace

std::vector<std::string> devices_named(const std::string& device, Messenger::Place on_machine) {
  if (device != "all" && (!device.empty() || on_machine.size == 1)) return {device};
  std::vector<std::string> present, own;
  for (const PlatformDevices& found : find_devices()) {
    if (found.platform == Platform::cpu && !present.empty()) continue;
    present.insert(present.end(), found.names.begin(), found.names.end());
  }
  // A rank that sees fewer devices than there are ranks has been given its own by the launcher, or must
  // share.
  for (size_t i = on_machine.rank % present.size(); i < present.size(); i += on_machine.size) {
    if (own.empty() || device == "all") own.push_back(present[i]);
  }
  return own;
}

Fleet::Fleet(const std::string& device)
    : messenger_(join_job()),
      own_devices_(
          devices_named(device, messenger_ != nullptr ? messenger_->on_machine : Messenger::Place{})) {
  if (messenger_ == nullptr) return;
  if (!leads()) Route{*messenger_, 0, 0}.send(own_devices_);
  for (int rank = 1; leads() && rank < messenger_->in_job.size; ++rank) {
    const Message names = *Route{*messenger_, rank, 0}.receive(kForEver);
    for (int tag = 0; tag < std::ssize(names); ++tag) remote_devices_.push_back({rank, tag, names[tag]});
  }
}

Fleet::~Fleet() {
  if (messenger_ == nullptr) return;
  for (const RemoteDevice& remote : remote_devices_) Route{*messenger_, remote.rank, remote.tag}.send({});
  // Finishing would wait for ever for a rank that is lost, or for a leader that waits for this one.
  if (!rank_lost_ && (leads() || std::uncaught_exceptions() == 0)) messenger_->finish();
}

Cards Fleet::open_cards() {
  Cards cards(own_devices_.size() + remote_devices_.size());
  in_parallel(static_cast<int>(cards.size()), [&](size_t i) {
    if (i < own_devices_.size()) {
      cards[i] = std::make_unique<Card>(local_link(), own_devices_[i]);
    } else {
      const auto& [rank, tag, name] = remote_devices_[i - own_devices_.size()];
      cards[i] = std::make_unique<Card>(remote_link({*messenger_, rank, tag}, rank_lost_), name);
    }
  });
  return cards;
}

void Fleet::follow() {
  in_parallel(static_cast<int>(own_devices_.size()), [this](int tag) {
    const Route leader{*messenger_, 0, tag};
    const Link ask_worker = local_link();
    for (Message message = *leader.receive(kForEver); !message.empty(); message = *leader.receive(kForEver)) {
      leader.send(to_message(ask_worker(to_request(message), to_real(message.back()).value())));
    }
  });
}

}  // namespace gemmsmith::tuner
