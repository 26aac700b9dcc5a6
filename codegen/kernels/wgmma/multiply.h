// The main loop that leaves all of K to the matrix unit.
#pragma once

#include "codegen/kernels/wgmma/step.h"

/// Issues the tile's steps, of which it has at least one. It calls `early` after a few steps, and `last`
/// while the final step is in flight: work done there is hidden behind the matrix unit's.
DEVICE void run_steps(const Tile& tile, Stage& stage, auto issue, auto early, auto last) {
  const int steps = steps_of(tile);
  WgmmaChain run(stage);
  run.multiply(true, issue);
  const int early_steps = least(steps, 4);
#pragma unroll 1
  for (int step = 1; step < early_steps; ++step) run.multiply(false, issue);
  early();
#pragma unroll 1
  for (int step = early_steps; step < steps; ++step) run.multiply(false, issue);
  last();
  run.finish();
}

DEVICE void multiply(const KernelArgs&, const PrepassArgs&, const Tile& tile, int group, Stage& stage,
                     Sums& sums, auto early, auto last) {
  const auto issue = [&](const Stage& full, int slice, bool add) {
    multiply_slice(full, slice, group, sums, add);
  };
  run_steps(tile, stage, issue, early, last);
#pragma unroll
  for (Accumulator& slab : sums.slabs) pin(slab);
}
