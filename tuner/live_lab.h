#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "codegen/compiler.h"
#include "tuner/search/search.h"
#include "tuner/store_writer.h"
#include "tuner/tune.h"

namespace gemmsmith::tuner {

/// The real compiler, the cards of one kind, and the database.
class LiveLab final : public Lab {
 public:
  /// With no cards it can build, but not run.
  LiveLab(const TuningJob& job, const DeviceInfo& device, std::vector<Card*> cards);

  [[nodiscard]] const Facilities& facilities() const override { return facilities_; }
  std::vector<Candidate> candidates(const Problem& problem, Math math) override;
  std::string identity(const Kernel& kernel) override;
  KernelPtr renewed(const KernelPtr& kernel) override;
  void request(const Solution& solution) override;
  Trial build(const Solution& solution) override;
  BatchResult run(int card, const Batch& batch) override;
  void record(Findings findings) override;
  void show(const Progress& progress) override;

  /// Stores the job's workloads, and returns what was there before. Call it before anything is recorded.
  History open_database();
  void close_database() { writer_->finish(); }

  /// Starts compiling the fallbacks of each operation and type in the job.
  void request_fallbacks();
  /// Stores those that pass their checks. Returns whether none failed.
  bool store_fallbacks();

  [[nodiscard]] std::vector<FailureGroup> failures() const;

 private:
  void submit(const Solution& solution);
  Trial await(const Solution& solution, const Budget& budget);
  std::optional<Failure> check_fallback(Problem& problem, const Solution& fallback);
  void heed_stop() const;

  const TuningJob& job_;
  std::vector<Card*> cards_;

  const Architecture& arch_;
  Compiler compiler_;
  Facilities facilities_;
  std::vector<std::pair<Problem, Solution>> fallbacks_;  ///< Each with a problem of its operation and type.

  std::optional<StoreWriter> writer_;

  mutable std::mutex mutex_;
  std::map<std::pair<Outcome, std::string>, FailureGroup> failures_;
};

}  // namespace gemmsmith::tuner
