// The devices that are present, each with what it takes to run a solution.
#pragma once

#include <deque>
#include <set>

#include "runtime/api/internals.h"
#include "tests/kernels/support/sample.h"
#include "tests/kernels/support/staging.h"
#include "tuner/measure/workbench.h"

namespace gemmsmith::test {

class Rig {
 public:
  explicit Rig(std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::shared_ptr<Device>& device() const { return device_; }
  [[nodiscard]] bool is_gpu() const { return device_->info().platform != Platform::cpu; }
  Compiler& compiler() { return compiler_; }
  Workbench& workbench() { return workbench_; }

  /// The covering sample, which is queued for the compiler when first asked for. GEMMSMITH_TEST_SAMPLE adds
  /// that many random candidates.
  const std::vector<Trial>& sample();
  /// One candidate of each kind and of each value of the main kernel's `parameters`, queued for the compiler.
  /// Kernels that are queued already are preferred.
  std::vector<Solution> one_of_each_kind(const Problem& problem,
                                         const std::vector<std::string>& parameters = {});
  /// The fallback that runs the problem, compiled.
  Solution fallback(const Problem& problem);

  void queue(const Solution& solution);
  void queue_fallbacks();
  Solution compiled(Solution solution);
  Launcher launcher(const Problem& problem, const Solution& solution);
  /// Checks it on the workbench.
  Verdict check(const Problem& problem, const Solution& solution);

 private:
  std::string name_;
  std::shared_ptr<Device> device_;
  Compiler compiler_;
  ModuleCache modules_;
  Workbench workbench_;
  std::vector<Trial> sample_;
  std::set<std::string> queued_;
};

/// The first device of each platform, or the one that GEMMSMITH_TEST_DEVICE names. Reports skips for the
/// rest.
std::deque<Rig>& idle_rigs();
/// The same. A GPU's time is dear, so its sample and fallbacks compile while the first tests run.
std::deque<Rig>& rigs();

/// The C API, on a database in memory that pins one solution.
class Pinned {
 public:
  /// Throws Error if the selection fails.
  Pinned(Rig& rig, const Problem& problem, const Solution& solution);

  [[nodiscard]] gemmsmith_handle* handle() const { return handle_.get(); }
  [[nodiscard]] bool splits_k() const { return splits_k_; }
  [[nodiscard]] size_t workspace_bytes() const { return selection_.workspace_bytes; }
  /// Throws Error if the call is refused.
  void run(const Call& call, Passing passing = {}) const;
  [[nodiscard]] Matrices run(const Example& example, Passing passing = {}) const;

 private:
  Device& device_;
  Type type_;
  bool splits_k_;
  Handle handle_;
  gemmsmith_selection selection_ = GEMMSMITH_SELECTION_INIT;
};

/// Names a device, a problem in full and a solution, for a failure.
std::string context(const Rig& rig, const Problem& problem, const Solution& solution);

}  // namespace gemmsmith::test
