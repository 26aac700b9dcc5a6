// Times and checks runners on one device, one problem at a time.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "codegen/compiler.h"
#include "tuner/measure/vendor.h"

namespace gemmsmith {

struct Timing {
  double time_us = 0;  ///< Of one call: the median sample.
  double spread = 0;   ///< The relative uncertainty of `time_us`; 0 for a single sample.
  int samples = 0;
};

/// A timing, or a ratio of timings, with more spread than this is noisy.
constexpr double kNoisySpread = 0.1;

/// How long to time each runner.
struct Effort {
  int samples = 3;
  double sample_us = 200;  ///< A sample holds as many back-to-back calls as fill this time, and at least one.
  /// One untimed call first, outside any graph. A runner that has not yet run may need it to initialise.
  bool warm_up = true;
  /// Lets a call start while the one before it drains, if it asks to (PDL).
  bool overlap = false;
  bool retake_if_noisy = false;  ///< Time all runners again, up to twice, and keep the steadiest attempt.
};

/// Of the random operands. `relu` is Gaussian with negative values made zero. `softmax` is Gaussian too, but
/// the larger factor of a batched GEMM holds attention probabilities along K, from logits of deviation 4.
enum class Distribution : uint8_t { uniform, gaussian, relu, softmax };
constexpr Spellings<4> spellings(Distribution) { return {"uniform", "gaussian", "relu", "softmax"}; }

/// The accuracy that a runner gives up, which widens the bounds that it is held to.
struct Leeway {
  Compute compute = Compute::standard;
  bool coarse_activation = false;  ///< Good to 11 bits only, as the vendors' tanh is.
};

struct Verdict {
  bool passed = false;
  std::string detail;  ///< What was wrong, and where.
  double error = 0;    ///< Norm-wise, against FP64; for a triangular solve, the residual's.
  double redone = 0;   ///< The share of the outputs that the guard of a math mode had redone.
};

class Workbench {
 public:
  /// The compiler builds the kernels that fill and check, and must outlive this.
  Workbench(std::shared_ptr<Device> device, Compiler& compiler);
  ~Workbench();

  /// For timing and checking from now on. It starts as uniform.
  void set_distribution(Distribution distribution);

  /// Lays out operands for `problem`, and workspace for its runners. Quick unless its memory must grow.
  /// Throws OutOfMemory, before allocating if the sizes show it, and Error for a problem that has no kernels.
  void set_problem(const Problem& problem, size_t workspace_bytes);

  /// By graph replay on random data and rotating buffers, with the runners' samples interleaved.
  /// `expected_us` is a rough time of one call, which sizes the samples.
  std::vector<Timing> time(const std::vector<Runner>& runners, double expected_us, const Effort& effort);

  /// Checks the whole output, poisoned first and between guard bytes, with workspace full of 0xFF: on small
  /// integers for equality, and on random data within the error bound. That goes by `leeway`, whatever the
  /// problem's `compute` allows.
  Verdict check(const Runner& runner, const Leeway& leeway = {});
  /// The second half of `check` alone. It suits vendors' runners too, as D starts as a copy of C.
  Verdict check_sample(const Runner& runner, const Leeway& leeway = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gemmsmith
