#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "tuner/batch.h"
#include "tuner/workers/link.h"

namespace gemmsmith::tuner {

/// One device, as the coordinator sees it. It runs batches under deadlines, pins each fault or hang on the
/// solution that caused it, and carries on with a new worker. Threads take turns.
class Card {
 public:
  /// Opens the device called `name` at the far end of `link`. Throws InputError if that fails.
  Card(std::unique_ptr<Link> link, std::string name);

  [[nodiscard]] const DeviceInfo& device() const { return device_; }
  /// But for the compiler's.
  [[nodiscard]] const Versions& versions() const { return versions_; }

  /// Fills in `result`, whose trials hold the compiled solutions; those that have failed already are left
  /// out. Throws CardLost.
  void run(const Batch& batch, BatchResult& result);

 private:
  /// The entrants of a batch that are still in the running.
  struct Heat;

  Reply ask(Request request, double patience);
  std::optional<Failure> stage(const Problem& problem, size_t workspace_bytes);
  void make_room(Heat& heat);
  Reply launch(const Heat& heat, Request request, const std::vector<size_t>& entrants);
  void check(Heat& heat, size_t entrant);
  std::optional<Failure> time(Heat& heat, const std::vector<size_t>& entrants, bool vendor);
  void time_apart(Heat& heat);
  [[nodiscard]] double patience_for(const Heat& heat, const Request& request,
                                    const std::vector<size_t>& entrants) const;

  std::mutex mutex_;
  std::unique_ptr<Link> link_;
  std::string name_;
  DeviceInfo device_;
  Versions versions_;
  double slowest_answer_ = 0;  ///< Seconds, of the checks so far.

  /// What the present worker holds.
  struct Held {
    bool open = false;
    std::optional<std::pair<Problem, size_t>> staged;
    std::set<std::string> kernels;
  } held_;
};

}  // namespace gemmsmith::tuner
