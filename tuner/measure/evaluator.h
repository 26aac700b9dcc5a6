// Checks and times what a database serves, afresh and through the public C API.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/api/internals.h"
#include "runtime/selection/decision.h"
#include "runtime/selection/selector.h"
#include "tuner/measure/baselines.h"

namespace gemmsmith {

struct Evaluation {
  Match match = Match::none;
  bool left_to_vendor = false;  ///< By a pin: no match, and no fault either.
  std::string kernel;
  Verdict verdict;  ///< Its detail also says why there is no match, or why the call failed.
  std::optional<Timing> timing;
  std::optional<double> vendor_us, vendor_best_us, vendor_error;
  double ratio_spread = 0;  ///< The relative uncertainty of the vendor's time over ours, or of ours alone.
  /// What the drop-in would do with the call on a GPU, and the time of whatever it would run.
  std::optional<Fate> fate;
  std::optional<double> dropin_us;
};

struct BenchEffort {
  Effort timing;
  /// For choosing among the vendor's likeliest algorithms; nothing leaves them out.
  std::optional<Effort> screening;
};

class Evaluator {
 public:
  Evaluator(std::vector<Catalog> catalogs, const std::shared_ptr<Device>& device, Compiler& compiler,
            Distribution distribution);

  /// Null if none is installed.
  Vendor* vendor();
  /// Checks the whole output.
  Evaluation verify(const Request& request) { return evaluate(request, std::nullopt); }
  /// Checks a sample of the output, and times the call beside the vendor's.
  Evaluation bench(const Problem& problem, Math math, const BenchEffort& effort) {
    return evaluate({problem, math}, effort);
  }

 private:
  Evaluation evaluate(const Request& request, const std::optional<BenchEffort>& effort);
  void time_beside_vendor(const Request& request, const Runner& ours, double expected_us,
                          const BenchEffort& effort, Evaluation& evaluation);

  std::shared_ptr<Device> device_;
  Buffer redone_;
  Selector selector_;
  Handle handle_;
  Workbench workbench_;
  Compiler& compiler_;
  std::optional<std::unique_ptr<Vendor>> vendor_;
};

}  // namespace gemmsmith
