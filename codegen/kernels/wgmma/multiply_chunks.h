// The main loop for FP8 with promoted sums.
//
// The matrix unit keeps only about 14 bits of an FP8 product's sums, so it only ever sums one step: a chunk
// of 128 of K. Each chunk is then scaled and drained into the totals in FP32, while the other warpgroup keeps
// the unit busy.
#pragma once

#include "codegen/kernels/wgmma/ring.h"

static_assert(kStepK == kScaleChunk);

/// Of the operands whose first lines lie at these addresses.
DEVICE void start_chunk(u32 left, u32 right, Accumulator& sums) {
  wgmma_fence();
#pragma unroll
  for (int slice = 0; slice < kSlicesPerStep; ++slice)
    wgmma<false, false>(sums, TileA::descriptor(left, slice), TileB::descriptor(right, slice), slice > 0);
  wgmma_commit();
  // Or ptxas would put the reads of the scales, and the waits for them, among the wgmmas.
  if (kScalesAlongK) sync_wave();
}

/// A thread's scales of one chunk. Reads of shared memory compete with the matrix unit's, so they are few:
/// once for all slabs, and only one where a block's scale holds for all rows or all columns.
class Chunk {
 public:
  DEVICE static void start(const Stage& full, int group, int slab, Accumulator& sums) {
    start_chunk(full.a() + (Sums::first_row(group) + slab * kSlabRows) * kLineBytes, full.b(), sums);
  }

  DEVICE Chunk(const Stage& stage, int group) {
#pragma unroll
    for (int i = 0; i < kRows; ++i) of_row_[i] = ScalesA::kAlongK ? stage.scales()[Sums::row(group, i)] : 1;
#pragma unroll
    for (int j = 0; j < kColumns; j += 2) {
      Vector<float, 2> pair{1, 1};
      if (ScalesB::kAlongK) pair = load_vector<2>(stage.scales() + TILE_M + Sums::column(j));
#pragma unroll
      for (int e = 0; e < 2; ++e) of_column_[j + e] = pair.at[e] * (kRowsAlike ? of_row_[0] : 1);
    }
  }

  DEVICE float scale_at(int i, int j) const {
    return of_column_[kColumnsAlike ? 0 : j] * (kRowsAlike ? 1 : of_row_[i % kRows]);
  }

 private:
  static constexpr bool kRowsAlike = !ScalesA::kAlongK || (ScalesA::kKind == ScaleKind::block128 && !kGated);
  static constexpr bool kColumnsAlike =
      !ScalesB::kAlongK || (ScalesB::kKind == ScaleKind::block128 && kScaleChunk % TILE_N == 0);
  static constexpr int kRows = kRowsAlike ? 1 : Sums::kRows, kColumns = kColumnsAlike ? 2 : Sums::kColumns;

  float of_row_[kRows], of_column_[kColumns];
};

template <class ChunkKind>
DEVICE void drain(Accumulator& sums, const ChunkKind& chunk, int slab, Accumulator& totals) {
  pin(sums);
#pragma unroll
  for (int e = 0; e < TILE_N / 2; ++e)
    totals[e] = multiply_add(sums[e], chunk.scale_at(2 * slab + e / 2 % 2, e / 4 * 2 + e % 2), totals[e]);
  pin(totals);
}

template <class ChunkKind>
DEVICE void multiply_chunks(int steps, int group, Stage& stage, Sums& totals) {
  totals = {};
#pragma unroll 1
  for (; steps > 0; --steps, stage.next()) {
    Accumulator sums;
    stage.await_full();
    ChunkKind::start(stage, group, 0, sums);
    const ChunkKind chunk(stage, group);
    if (kScalesAlongK) sync_wave();
#pragma unroll
    for (int slab = 0; slab < kSlabs; ++slab) {
      if (slab > 0) ChunkKind::start(stage, group, slab, sums);
      wgmma_wait<0>();
      if (slab == kSlabs - 1) stage.release();
      drain(sums, chunk, slab, totals.slabs[slab]);
    }
  }
}

/// As in multiply.h.
template <class Early, class Last>
DEVICE void multiply(const KernelArgs&, const PrepassArgs&, const Tile& tile, int group, Stage& stage,
                     Sums& sums, Early early, Last last) {
  early();
  multiply_chunks<Chunk>(steps_of(tile), group, stage, sums);
  last();
}
