// The main loop for groups. A group's last tile is half empty on average, so narrower wgmmas multiply only
// the quarters of it that hold columns. That saves time, and the power that limits a large product's clock.
#pragma once

#include "codegen/kernels/wgmma/multiply.h"

/// The family rounds alike. INT8 has no finer widths.
DEVICE constexpr int width_of(int quarters) { return (TILE_N * quarters / 4 + 15) / 16 * 16; }

/// As in multiply.h, for the first quarters of the tile. The other sums are zero.
template <int kQuarters, class Early, class Last>
DEVICE void multiply_quarters(const Tile& tile, int group, Stage& stage, Sums& sums, Early early, Last last) {
  constexpr int kCount = width_of(kQuarters) / 2;
  Real narrow_sums[kSlabs][kCount];
  const auto issue = [&](const Stage& full, int slice, bool add) {
#pragma unroll
    for (int slab = 0; slab < kSlabs; ++slab) {
      const u32 a = full.a() + (Sums::first_row(group) + slab * kSlabRows) * kLineBytes;
      narrow_wgmma<kQuarters, TileA::kMnMajor, TileB::kMnMajor>(
          narrow_sums[slab], TileA::descriptor(a, slice), TileB::descriptor(full.b(), slice), add);
    }
  };
  const int steps = steps_of(tile), early_steps = least(steps, 4);
  WgmmaChain run(stage);
  run.multiply(true, issue);
#pragma unroll 1
  for (int step = 1; step < early_steps; ++step) run.multiply(false, issue);
  early();
#pragma unroll 1
  for (int step = early_steps; step < steps; ++step) run.multiply(false, issue);
  last();
  run.finish();
  sums = {};
#pragma unroll
  for (int slab = 0; slab < kSlabs; ++slab) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums.slabs[slab][i] = moved_sum(narrow_sums[slab][i]);
  }
}

template <class Early, class Last>
DEVICE void multiply_in_group(const KernelArgs& args, const Tile& tile, int group, Stage& stage, Sums& sums,
                              Early early, Last last) {
  const int columns = tile.column_end - tile.column;
  if (columns <= width_of(1)) return multiply_quarters<1>(tile, group, stage, sums, early, last);
  if (columns <= width_of(2)) return multiply_quarters<2>(tile, group, stage, sums, early, last);
  if (columns <= width_of(3)) return multiply_quarters<3>(tile, group, stage, sums, early, last);
  multiply(args, {}, tile, group, stage, sums, early, last);
}
