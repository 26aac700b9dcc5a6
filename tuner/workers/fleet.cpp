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
constexpr double kRankPatience = 60;
constexpr double kForEver = std::numeric_limits<double>::infinity();

/// As Open MPI, MPICH and Slurm tell their processes.
bool launched_with_others() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"},
                             [](const char* name) { return to_integer(environment(name)).value_or(1) > 1; });
}

Post* join_job() {
  if (!launched_with_others()) return nullptr;
  const auto beside_program = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  decltype(gemmsmith_mpi_post)* start = nullptr;
  try {
    const char* symbol = "gemmsmith_mpi_post";
    SharedLibrary({.names = {kModule}, .installations = {beside_program}}, symbol).bind(start, symbol);
  } catch (const Error& error) {
    throw InputError(
        fmt::format("several ranks were launched, but MPI is not available ({}); install MPI and build "
                    "gemmsmith again, or launch one process",
                    error.what()));
  }
  return start();
}

/// One device's traffic with one rank. A message travels as the number of its parts, and then each.
struct Line {
  Post& post;
  int rank, tag;

  void send(const Message& message) const {
    post.send(rank, tag, std::to_string(message.size()));
    for (const std::string& part : message) post.send(rank, tag, part);
  }

  /// MPI's own waiting would spin on a core that the compiler or a CPU kernel needs.
  [[nodiscard]] std::optional<Message> receive(double patience) const {
    const Stopwatch waited;
    std::optional<size_t> size;
    Message message;
    while (!size || message.size() < *size) {
      if (auto part = post.collect(rank, tag)) {
        size ? message.push_back(std::move(*part)) : void(size = std::stoul(*part));
      } else if (waited.seconds() > patience) {
        return std::nullopt;
      } else {
        std::this_thread::sleep_for(
            std::chrono::duration<double>(std::clamp(waited.seconds() / 16, 2e-5, 1e-2)));
      }
    }
    return message;
  }
};

/// A request goes with its patience as a last part. An empty message dismisses.
class RemoteLink final : public Link {
 public:
  RemoteLink(const Line& line, std::atomic<bool>& rank_lost) : line_(line), rank_lost_(rank_lost) {}

  Reply ask(const Request& request, double patience) override {
    if (!silent_) {
      Message message = to_message(request);
      message.push_back(fmt::format("{}", patience));
      line_.send(message);
      if (const auto answer = line_.receive(patience + kRankPatience)) return to_reply(*answer);
    }
    rank_lost_ = silent_ = true;
    throw CardLost(fmt::format("rank {} no longer answers", line_.rank));
  }

 private:
  Line line_;
  std::atomic<bool>& rank_lost_;
  bool silent_ = false;
};

}  // namespace

std::vector<std::string> devices_named(const std::string& device, Post::Place on_machine) {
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
    : post_(join_job()),
      own_devices_(devices_named(device, post_ != nullptr ? post_->on_machine() : Post::Place{})) {
  if (post_ == nullptr) return;
  if (!leads()) Line{*post_, 0, 0}.send(own_devices_);
  for (int rank = 1; leads() && rank < post_->in_job().size; ++rank) {
    remote_devices_.push_back(*Line{*post_, rank, 0}.receive(kForEver));
  }
}

Fleet::~Fleet() {
  if (post_ == nullptr) return;
  for (int rank = 1; rank <= std::ssize(remote_devices_); ++rank) {
    for (int tag = 0; tag < std::ssize(remote_devices_[rank - 1]); ++tag) Line{*post_, rank, tag}.send({});
  }
  // Finishing would wait for ever for a rank that is lost, or for a leader that waits for this one.
  if (!rank_lost_ && (leads() || std::uncaught_exceptions() == 0)) post_->finish();
}

Cards Fleet::open_cards() {
  std::vector<std::pair<std::unique_ptr<Link>, std::string>> ends;
  ends.reserve(own_devices_.size());
  for (const std::string& name : own_devices_) ends.emplace_back(local_link(), name);
  for (int rank = 1; rank <= std::ssize(remote_devices_); ++rank) {
    for (int tag = 0; const std::string& name : remote_devices_[rank - 1]) {
      ends.emplace_back(std::make_unique<RemoteLink>(Line{*post_, rank, tag++}, rank_lost_), name);
    }
  }
  Cards cards(ends.size());
  in_parallel(static_cast<int>(ends.size()),
              [&](int i) { cards[i] = std::make_unique<Card>(std::move(ends[i].first), ends[i].second); });
  return cards;
}

void Fleet::follow() {
  in_parallel(static_cast<int>(own_devices_.size()), [this](int tag) {
    const Line leader{*post_, 0, tag};
    const std::unique_ptr<Link> worker = local_link();
    for (Message message = *leader.receive(kForEver); !message.empty(); message = *leader.receive(kForEver)) {
      leader.send(to_message(worker->ask(to_request(message), to_real(message.back()).value())));
    }
  });
}

}  // namespace gemmsmith::tuner
