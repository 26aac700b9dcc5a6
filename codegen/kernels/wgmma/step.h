// One step of K on the matrix unit, and the hand-back of stages to the loader.
#pragma once

#include "codegen/kernels/wgmma/load.h"

/// Consecutive steps that add into the same sums.
class Steps {
 public:
  DEVICE explicit Steps(Stage& stage) : stage_(stage), previous_(stage) {}

  /// Waits for the next stage, and calls `issue(stage, slice, add)` for each 16 of its K.
  template <class Issue>
  DEVICE void multiply(bool first, Issue issue) {
    // Issuing blocks, so the previous stage is released early in the step. A lone warpgroup needs more work
    // queued while it waits.
    constexpr int kReleaseSlice = COMPUTE_GROUPS == 1 ? 1 : 0;
    stage_.await_full();
    begin_multiplies();
#pragma unroll
    for (int slice = 0; slice < kStepK / 16; ++slice) {
      issue(stage_, slice, !first || slice > 0);
      if (!first && slice == kReleaseSlice) {
        commit_multiplies();
        await_multiplies<1>();
        previous_.release();
      }
    }
    commit_multiplies();
    previous_ = stage_;
    stage_.next();
  }

  DEVICE void finish() const {
    await_multiplies<0>();
    previous_.release();
  }

 private:
  Stage& stage_;
  Stage previous_;
};
