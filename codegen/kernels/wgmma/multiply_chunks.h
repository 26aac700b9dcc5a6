// The main loop for FP8 with promoted sums.
//
// The matrix unit keeps only about 14 bits of an FP8 product's sums, so it only ever sums one step: a chunk
// of 128 of K. Each chunk is then scaled and drained into the totals in FP32, while the other warpgroup keeps
// the unit busy.
#pragma once

#include "codegen/kernels/wgmma/load_scales.h"

static_assert(kStepK == kScaleChunk);

/// Of the operands whose first lines lie at these addresses.
DEVICE void start_chunk(u32 left, u32 right, Accumulator& sums) {
  wgmma_fence();
#pragma unroll
  for (int slice = 0; slice < kSlicesPerStep; ++slice)
    wgmma<false, false>(sums, TileA::descriptor(left, slice), TileB::descriptor(right, slice), slice > 0);
  wgmma_commit();
}

/// A thread's scales of one chunk. Reads of shared memory wait behind the matrix unit's, so they are few, and
/// start before the chunk's wgmmas do.
class Chunk {
 public:
  DEVICE static void start(const Stage& full, int group, int slab, Accumulator& sums) {
    start_chunk(full.a() + (Sums::first_row(group) + slab * kSlabRows) * kLineBytes, full.b(), sums);
  }

  DEVICE Chunk(const Stage& stage, int group) {
#pragma unroll
    for (int i = 0; i < Sums::kRows; ++i) of_row_[i] = kRowsAlike ? 1 : stage.scales()[Sums::row(group, i)];
    const float* of_columns = scales_of_columns(stage, Sums::first_row(group));
#pragma unroll
    for (int j = 0; j < kColumns; j += 2)
      of_column_[j / 2] =
          kScalesAlongK ? load_vector<2>(of_columns + Sums::column(j)) : Vector<float, 2>{1, 1};
    if (kScalesAlongK) sync_wave();
  }

  DEVICE float scale_at(int i, int j) const {
    return of_row_[i] * (kColumnsAlike ? of_column_[0].at[0] : of_column_[j % kColumns / 2].at[j % 2]);
  }

 private:
  static constexpr bool kColumnsAlike =
      !ScalesB::kAlongK || (ScalesB::kKind == ScaleKind::block128 && kScaleChunk % TILE_N == 0);
  static constexpr int kColumns = kColumnsAlike ? 2 : Sums::kColumns;

  float of_row_[Sums::kRows];
  Vector<float, 2> of_column_[kColumns / 2];
};

DEVICE void drain(Accumulator& sums, const auto& chunk, int slab, Accumulator& totals) {
  pin(sums);
#pragma unroll
  for (int e = 0; e < TILE_N / 2; ++e)
    totals[e] = multiply_add(sums[e], chunk.scale_at(2 * slab + e / 2 % 2, e / 4 * 2 + e % 2), totals[e]);
  pin(totals);
}

template <class ChunkKind>
DEVICE void multiply_chunks(int steps, int group, Stage& stage, Sums& totals) {
#pragma unroll 1
  for (; steps > 0; --steps, stage.next()) {
    stage.await_full();
    const ChunkKind chunk(stage, group);
#pragma unroll
    for (int slab = 0; slab < kSlabs; ++slab) {
      Accumulator sums;
      ChunkKind::start(stage, group, slab, sums);
      wgmma_wait<0>();
      if (slab == kSlabs - 1) stage.release();
      drain(sums, chunk, slab, totals.slabs[slab]);
    }
  }
}

/// A narrow chunk takes the unit less time than its latency, so the next one starts before it is drained.
DEVICE void multiply_narrow_chunks(int steps, int group, Stage& stage, Sums& totals) {
  Accumulator even, odd;
  const auto finish = [&](Accumulator& sums, Accumulator& next, bool is_last) {
    const Stage present = stage;
    const Chunk chunk(present, group);
    stage.next();
    if (is_last) {
      wgmma_wait<0>();
    } else {
      stage.await_full();
      Chunk::start(stage, group, 0, next);
      wgmma_wait<1>();
    }
    present.release();
    drain(sums, chunk, 0, totals.slabs[0]);
  };
  stage.await_full();
  Chunk::start(stage, group, 0, even);
#pragma unroll 1
  for (; steps > 2; steps -= 2) {
    finish(even, odd, false);
    finish(odd, even, false);
  }
  if (steps == 2) {
    finish(even, odd, false);
    finish(odd, even, true);
  } else {
    finish(even, odd, true);
  }
}

/// As in multiply.h.
DEVICE void multiply(const KernelArgs&, const PrepassArgs&, const Tile& tile, int group, Stage& stage,
                     Sums& sums, auto early, auto last) {
  early();
  sums = {};
  if constexpr (kSlabs == 1 && TILE_N <= 96) {
    multiply_narrow_chunks(steps_of(tile), group, stage, sums);
  } else {
    multiply_chunks<Chunk>(steps_of(tile), group, stage, sums);
  }
  last();
}
