// The main loop for groups whose tiles are narrowed. At full width, a group's last tile would be half empty
// on average. So its tiles share its columns evenly instead, and each width has a loop of its own. To narrow
// only the last one gains nothing, probably as blocks that fall out of step no longer share their loads.
#pragma once

#include "codegen/kernels/wgmma/multiply.h"

/// As in multiply.h, for a tile that is narrower by `kCuts` boxes. The other sums are zero.
template <int kCuts>
DEVICE void multiply_narrowed(const Tile& tile, int group, Stage& stage, Sums& sums, auto early, auto last) {
  constexpr int kCount = (TILE_N - kCuts * STORE_COLUMNS) / 2;
  Real narrow_sums[kSlabs][kCount];
  const auto issue = [&](const Stage& full, int slice, bool add) {
#pragma unroll
    for (int slab = 0; slab < kSlabs; ++slab) {
      const u32 a = full.a() + (Sums::first_row(group) + slab * kSlabRows) * kLineBytes;
      narrow_wgmma<kCuts, TileA::kMnMajor, TileB::kMnMajor>(narrow_sums[slab], TileA::descriptor(a, slice),
                                                            TileB::descriptor(full.b(), slice), add);
    }
  };
  run_steps(tile, stage, issue, early, last);
  sums = {};
#pragma unroll
  for (int slab = 0; slab < kSlabs; ++slab) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums.slabs[slab][i] = moved_sum(narrow_sums[slab][i]);
  }
}

template <int kCuts>
DEVICE void multiply_in_group(const KernelArgs& args, const Tile& tile, int group, Stage& stage, Sums& sums,
                              auto early, auto last) {
  if constexpr (kCuts == 0) {
    multiply(args, {}, tile, group, stage, sums, early, last);
  } else if (tile.cuts == kCuts) {
    multiply_narrowed<kCuts>(tile, group, stage, sums, early, last);
  } else {
    multiply_in_group<kCuts - 1>(args, tile, group, stage, sums, early, last);
  }
}
