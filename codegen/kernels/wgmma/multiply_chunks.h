// The main loop for FP8 with promoted sums.
//
// The matrix unit keeps only about 14 bits of an FP8 product's sums, so it only ever sums one step: a chunk
// of 128 of K. Each chunk is then scaled and drained into the totals in FP32, while the other warpgroup keeps
// the unit busy.
#pragma once

#include "codegen/kernels/wgmma/ring.h"

static_assert(kStepK == kScaleChunk);

DEVICE void drain(const Accumulator& chunk, const Stage& stage, int group, int slab, Accumulator& totals) {
  // A block's scale holds for a whole slab, which halves the products of scales.
  constexpr bool kRowsDiffer = ScalesA::kKind == ScaleKind::vector128 || kGated;
  float of_row[2] = {1, 1};
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    if (ScalesA::kAlongK)
      of_row[half] = stage.scales()[Sums::row(group, 2 * slab + (kRowsDiffer ? half : 0))];
  }
#pragma unroll
  for (int g = 0; g < TILE_N / 8; ++g) {
    Vector<float, 2> of_column{1, 1};
    if (ScalesB::kAlongK) of_column = load_vector<2>(stage.scales() + TILE_M + Sums::column(2 * g));
#pragma unroll
    for (int i = 4 * g; i < 4 * g + 4; ++i)
      totals[i] = multiply_add(chunk[i], of_row[i / 2 % 2] * of_column.at[i % 2], totals[i]);
  }
}

/// As in multiply.h.
template <class Early, class Last>
DEVICE void multiply(const KernelArgs&, const PrepassArgs&, const Tile& tile, int group, Stage& stage,
                     Sums& sums, Early early, Last last) {
  early();
  sums = {};
#pragma unroll 1
  for (int steps = steps_of(tile); steps > 0; --steps, stage.next()) {
    stage.await_full();
#pragma unroll
    for (int slab = 0; slab < kSlabs; ++slab) {
      const u32 a = stage.a() + (Sums::first_row(group) + slab * kSlabRows) * kLineBytes;
      Accumulator chunk;
      wgmma_fence();
#pragma unroll
      for (int slice = 0; slice < kSlicesPerStep; ++slice)
        wgmma<false, false>(chunk, TileA::descriptor(a, slice), TileB::descriptor(stage.b(), slice),
                            slice > 0);
      wgmma_commit();
      wgmma_wait<0>();
      pin(chunk);
      if (!kScalesAlongK && slab == kSlabs - 1) stage.release();
      drain(chunk, stage, group, slab, sums.slabs[slab]);
      pin(sums.slabs[slab]);
    }
    if (kScalesAlongK) {
      sync_wave();
      stage.release();
    }
  }
  last();
}
