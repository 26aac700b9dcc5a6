#pragma once

#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "tuner/workers/protocol.h"

namespace gemmsmith::tuner {

/// One device, as the coordinator sees it. It runs batches under deadlines, finds the solution that caused
/// each crash or hang, and carries on with a new worker. Thread-safe: batches run one at a time.
class Card {
 public:
  /// Opens the device called `name` at the far end of `link`. Throws InputError if that fails.
  Card(Link link, std::string name);

  [[nodiscard]] const DeviceInfo& device() const { return *opened_.device; }
  /// Of the driver and the vendor library.
  [[nodiscard]] const Versions& versions() const { return opened_.versions; }
  [[nodiscard]] const std::string& vendor_handicap() const { return opened_.vendor_handicap; }

  /// Fills in `result`, whose trials hold the compiled solutions; those that have failed already are left
  /// out. Throws CardLost.
  void run(const Batch& batch, BatchResult& result);

 private:
  /// A batch in progress.
  struct BatchRun;

  Reply ask(WorkerRequest request, double timeout);
  Reply open();
  std::optional<Failure> stage(const Problem& problem, size_t workspace_bytes);
  void stage_batch(BatchRun& work);
  Reply launch(const BatchRun& work, const WorkerRequest& wanted, const std::vector<size_t>& entries);
  void check(BatchRun& work, size_t entry);
  std::optional<Failure> time(BatchRun& work, const std::vector<size_t>& entries, bool vendor);
  void pick(BatchRun& work, const AlgorithmQuery& query);
  void find_culprits(BatchRun& work);
  [[nodiscard]] double timeout_for(const BatchRun& work, const WorkerRequest& request,
                                   const std::vector<size_t>& entries) const;

  std::mutex mutex_;
  Link link_;
  std::string name_;
  Reply opened_;               ///< What the first worker said of the device.
  double slowest_answer_ = 0;  ///< Seconds, of the checks so far.

  /// What the present worker holds.
  struct Held {
    bool open = false;
    std::optional<std::pair<Problem, size_t>> staged;
    std::set<std::string> kernels;
  } held_;
};

}  // namespace gemmsmith::tuner
