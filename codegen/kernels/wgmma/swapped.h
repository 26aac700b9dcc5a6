// FP8 with a scale for each block of A, and for each column of B, in a tile of 128 columns.
//
// A thread's sums lie in two rows of a wgmma and a quarter of its columns, and reading so many scales at
// every step holds up the matrix unit. So here A and B swap places in the instruction, and a
// thread needs only two scales for each slab.
#pragma once

#include "codegen/kernels/wgmma/multiply_chunks.h"
#include "codegen/kernels/wgmma/store_across.h"

static_assert(TILE_N == kScaleChunk && CONSUMERS == 2);

/// Each slab holds 64 of the tile's columns as its rows, and one block of the tile's rows as its columns.
struct SwappedSums : Sums {
  DEVICE static int first_row(int group) { return kSlabs == 2 ? group * kScaleChunk : 0; }
  DEVICE static int first_column(int group, int slab) { return (kSlabs == 2 ? slab : group) * kSlabRows; }
};

/// With the interface of Chunk.
class SwappedChunk {
 public:
  DEVICE static void start(const Stage& full, int group, int slab, Accumulator& sums) {
    start_chunk(full.b() + SwappedSums::first_column(group, slab) * kLineBytes,
                full.a() + SwappedSums::first_row(group) * kLineBytes, sums);
  }

  DEVICE SwappedChunk(const Stage& stage, int group) {
    const float* of_columns = scales_of_columns(stage, SwappedSums::first_row(group));
#pragma unroll
    for (int i = 0; i < Sums::kRows; ++i)
      scales_[i] = of_columns[SwappedSums::first_column(group, i / 2) + Sums::row(0, i % 2)];
    sync_wave();
  }

  DEVICE float scale_at(int i, int) const { return scales_[i]; }

 private:
  float scales_[Sums::kRows];
};

DEVICE void multiply(const KernelArgs&, const PrepassArgs&, const Tile& tile, int group, Stage& stage,
                     SwappedSums& sums, auto /*early*/, auto /*last*/) {
  sums = {};
  multiply_chunks<SwappedChunk>(steps_of(tile), group, stage, sums);
}

/// With the interface of TmaStore. It reads no C.
struct SwappedStore {
  using Held = SwappedSums;

  int group;
  Epilogue epilogue;

  DEVICE static int stages_of_c() { return 0; }
  DEVICE void prepare(const KernelArgs&, const Tile&) const {}
  DEVICE void store(const KernelArgs& args, const Tile& tile, Stage&, const SwappedSums& sums) const {
    const i64 row = tile.row + SwappedSums::first_row(group);
    float bias[Sums::kColumns] = {};
    if (args.bias != nullptr) {
#pragma unroll
      for (int j = 0; j < Sums::kColumns; ++j)
        bias[j] = Epilogue::bias_of(args, {tile.member, least(row + Sums::column(j), args.m - 1)});
    }
#pragma unroll
    for (int slab = 0; slab < kSlabs; ++slab) {
      const auto value_at = [&](int half, int j) {
        return activate(epilogue.finish(sums.at(2 * slab + half, j), bias[j]));
      };
      store_across({args, tile, row, tile.column + SwappedSums::first_column(group, slab)}, group,
                   [&](int eight, int half) {
                     return narrow_pair<Out>(value_at(half, 2 * eight), value_at(half, 2 * eight + 1));
                   });
    }
  }
  DEVICE void finish() const {}
};
