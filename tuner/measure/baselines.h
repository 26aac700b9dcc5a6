// What an application would run for a problem, given the vendor's library.
#pragma once

#include <optional>

#include "tuner/measure/elementwise.h"
#include "tuner/measure/workbench.h"

namespace gemmsmith {

class Baselines {
 public:
  /// `vendor` may be null. It, the compiler and the workbench must outlive this.
  Baselines(Vendor* vendor, std::shared_ptr<Device> device, Compiler& compiler, Workbench& workbench);

  /// The vendor's routine or, if that lacks the epilogue, its product and one elementwise kernel. For groups,
  /// whose sizes must be the usual ones, the faster of a call for each and the vendor's grouped routine: the
  /// workbench, which must be set to the problem, times both. Empty if there is no such call.
  Runner runner_for(const Problem& problem);

 private:
  /// Gives an empty runner for a problem that it cannot do.
  using Routine = std::function<Runner(const Problem&)>;

  Runner with_epilogue(const Routine& routine, const Problem& problem);
  Runner in_two_steps(const Runner& product, const measure::TwoSteps& steps, const Problem& problem);
  Runner group_by_group(const Problem& problem);
  Runner fastest_for_groups(const Problem& problem);

  Vendor* vendor_;
  ModuleCache modules_;
  Compiler& compiler_;
  Workbench& workbench_;
  std::optional<Problem> latest_problem_;
  Runner latest_runner_;
};

}  // namespace gemmsmith
