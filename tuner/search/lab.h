// All that the search sees of the world: real devices, a compiler and a database, or recorded timings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/batch.h"
#include "tuner/candidates.h"

namespace gemmsmith::tuner {

struct Progress {
  std::string phase;
  int done = 0, total = 0;
  std::optional<double> seconds_left;
};

/// What is committed together. A shape's best may differ from its winner, which belongs to the kernel set.
struct Findings {
  std::vector<Measurement> measurements;
  std::vector<Winner> bests, winners, runners_up;
};

struct Facilities {
  DeviceInfo device;
  Versions versions;
  int cards = 1;               ///< All of the one kind.
  int threads_per_card = 1;    ///< One can use the card while the others compute forecasts.
  int cores = 1;               ///< For ranking and compiling.
  double compile_seconds = 2;  ///< A guess, for one kernel on one core.
  bool vendor_has_algorithms = false;
};

/// Thread-safe.
class Lab {
 public:
  virtual ~Lab() = default;
  [[nodiscard]] virtual const Facilities& facilities() const = 0;

  /// Fastest first.
  virtual std::vector<Candidate> candidates(const Problem& problem, Math math) = 0;
  /// The id that the kernel has once it is compiled.
  virtual std::string identity(const Kernel& kernel) = 0;
  /// A stored kernel as it would be generated today; as it is, if it no longer can be.
  virtual KernelPtr renewed(const KernelPtr& kernel) = 0;

  /// Starts compiling.
  virtual void request(const Solution& solution) = 0;
  /// Waits for the compiler. A solution that spills fails.
  virtual Trial build(const Solution& solution) = 0;
  /// Builds the entries, and runs them. Throws CardLost or OutOfTime.
  virtual BatchResult run(int card, const Batch& batch) = 0;

  virtual void record(Findings findings) = 0;
  virtual void show(const Progress& progress) = 0;
};

inline Measurement failure_row(const Lab& lab, const Problem& problem, const Solution& solution,
                               const Failure& failure) {
  return {.problem = problem,
          .solution = solution,
          .outcome = failure.outcome,
          .detail = failure.detail,
          .versions = lab.facilities().versions};
}

/// The user has asked to stop. A lab throws it in place of starting more work.
struct Interrupted : Error {
  Interrupted() : Error("interrupted") {}
};

/// The budget ran out while a batch waited for the compiler.
struct OutOfTime : Error {
  OutOfTime() : Error("out of time") {}
};

}  // namespace gemmsmith::tuner
