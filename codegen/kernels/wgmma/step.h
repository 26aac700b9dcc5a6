// The wgmmas of one K step, and the hand-back of stages to the producer.
#pragma once

#include "codegen/kernels/wgmma/ring.h"

/// A quarter of a step, for one of the warpgroup's slabs.
DEVICE void multiply_slice(const Stage& full, int slice, int group, int slab, Sums& sums, bool add) {
  const u32 a = full.a() + (Sums::first_row(group) + slab * kSlabRows) * kLineBytes;
  wgmma<TileA::kMnMajor, TileB::kMnMajor>(sums.slabs[slab], TileA::descriptor(a, slice),
                                          TileB::descriptor(full.b(), slice), add);
}

/// For all of them.
DEVICE void multiply_slice(const Stage& full, int slice, int group, Sums& sums, bool add) {
#pragma unroll
  for (int slab = 0; slab < kSlabs; ++slab) multiply_slice(full, slice, group, slab, sums, add);
}

/// Consecutive steps that add into the same sums.
class WgmmaChain {
 public:
  DEVICE explicit WgmmaChain(Stage& stage) : stage_(stage), previous_(stage) {}

  /// Waits for the next stage, and calls `issue(stage, slice, add)` for each quarter of its K.
  DEVICE void multiply(bool first, auto issue) {
    // Issuing a wgmma stalls the warp, so the previous stage is released early in the step. A lone warpgroup
    // needs more work queued while it waits.
    constexpr int kReleaseSlice = CONSUMERS == 1 ? 1 : 0;
    stage_.await_full();
    wgmma_fence();
#pragma unroll
    for (int slice = 0; slice < kSlicesPerStep; ++slice) {
      issue(stage_, slice, !first || slice > 0);
      if (!first && slice == kReleaseSlice) {
        wgmma_commit();
        wgmma_wait<1>();
        previous_.release();
      }
    }
    wgmma_commit();
    previous_ = stage_;
    stage_.next();
  }

  DEVICE void finish() const { drained().release(); }
  /// Waits for all steps, and returns the last one's stage for the caller to release.
  DEVICE const Stage& drained() const {
    wgmma_wait<0>();
    return previous_;
  }

 private:
  Stage& stage_;
  Stage previous_;
};
