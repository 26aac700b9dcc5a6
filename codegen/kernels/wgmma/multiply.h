// The main loop for 16-bit operands.
#pragma once

#include "codegen/kernels/wgmma/load.h"

/// Sums `steps` stages, at least one. It calls `early` after a few steps, and `last` while the final step is
/// in flight: work done there is hidden behind the matrix unit's.
template <class Early, class Last>
DEVICE void multiply(const KernelArgs&, const Tile&, int group, int steps, Stage& stage, Sums& sums,
                     Early early, Last last) {
  Stage previous = stage;
  const auto issue = [&](bool add) {
    stage.await_full();
    const u32 a = stage.a() + Sums::first_row(group) * kLineBytes, b = stage.b();
    begin_multiplies();
#pragma unroll
    for (int slice = 0; slice < kStepK / 16; ++slice) {
#pragma unroll
      for (int slab = 0; slab < kSlabs; ++slab) {
        multiply_async<TileA::kAcrossK, TileB::kAcrossK>(
            sums.slabs[slab], TileA::descriptor(a + slab * kSlabRows * kLineBytes, slice),
            TileB::descriptor(b, slice), add || slice > 0);
      }
      if (add && slice == kReleaseSlice) {
        commit_multiplies();
        await_multiplies<1>();
        previous.release();
      }
    }
    commit_multiplies();
    previous = stage;
    stage.next();
  };

  issue(false);
  const int early_steps = least(steps, 4);
#pragma unroll 1
  for (int step = 1; step < early_steps; ++step) issue(true);
  early();
#pragma unroll 1
  for (int step = early_steps; step < steps; ++step) issue(true);
  last();
  await_multiplies<0>();
  previous.release();
#pragma unroll
  for (Accumulator& slab : sums.slabs) pin(slab);
}
