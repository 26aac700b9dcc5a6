// The scales of 8-bit operands on their way to the consumers.
#pragma once

#include "codegen/kernels/wgmma/load.h"

/// Whether all rows of a warpgroup have one scale for a chunk. A stage then holds the products with the
/// scales of the columns, for each block of rows. Otherwise it holds the scales of the rows, and then of the
/// columns.
constexpr bool kRowsAlike = !ScalesA::kAlongK || (ScalesA::kKind == ScaleKind::block128 && !kGated);

DEVICE float* scales_of_columns(const Stage& stage, int row) {
  return stage.scales() + (kRowsAlike ? row / kScaleChunk * TILE_N : TILE_M);
}

/// A lane's share of one step's scales.
struct StepScales {
  static constexpr int kRowsApart = kRowsAlike ? kScaleChunk : 32;
  static constexpr int kOfRows = (TILE_M + kRowsApart - 1) / kRowsApart, kOfColumns = (TILE_N + 31) / 32;

  DEVICE void load(const KernelArgs& args, const Tile& tile, int step) {
    const int chunk = tile.k_begin / kScaleChunk + step, lane = thread_id() % 32;
#pragma unroll
    for (int i = 0; i < kOfRows; ++i) {
      const int row = row_of_a(args, tile, kRowsApart * i + (kRowsAlike ? 0 : lane));
      of_rows[i] = ScalesA(args, tile.member).of_chunk(least<int>(row, args.m - 1), chunk);
    }
#pragma unroll
    for (int j = 0; j < kOfColumns; ++j)
      of_columns[j] = ScalesB(args).of_chunk(least<int>(tile.column + 32 * j + lane, args.n - 1), chunk);
  }

  DEVICE void add_to(const Stage& stage) const {
    const int lane = thread_id() % 32;
#pragma unroll
    for (int i = 0; i < kOfRows; ++i) {
      if (!kRowsAlike) stage.scales()[32 * i + lane] = of_rows[i];
#pragma unroll
      for (int j = 0; j < kOfColumns; ++j) {
        if ((kRowsAlike || i == 0) && 32 * j + lane < TILE_N)
          scales_of_columns(stage, kRowsApart * i)[32 * j + lane] =
              of_columns[j] * (kRowsAlike ? of_rows[i] : 1);
      }
    }
  }

  float of_rows[kOfRows], of_columns[kOfColumns];
};

/// Adds a step's scales to each stage. Stages that need none, such as those of C, only get the arrival. The
/// warps take the stages in turn, so that each has three steps to wait for memory. The steps of a narrow tile
/// are so short that a warp loads for several turns at once.
DEVICE void produce_scales(const KernelArgs& args, const PrepassArgs&, u32 shared, int warp, Needs needs) {
  static_assert(STAGES >= kScaleWarps);  // Or one could wait for an mbarrier's phase after next.
  constexpr int kTurns = TILE_N <= 96 ? most(18 / (StepScales::kOfRows + StepScales::kOfColumns), 1) : 1;
  Stage stage{shared};
  stage.skip(warp);
  int step = warp;
  for_each_own_tile(args, first_tile_if_known(args), [&](const Tile& tile) {
    const int steps = needs.product ? steps_of(tile) : 0;
    const int stages = most(steps, 1) + (needs.c_in_ring ? kStagesOfC : 0);
#pragma unroll 1
    while (step < stages) {
      StepScales turns[kTurns] = {};
#pragma unroll
      for (int i = 0; i < kTurns; ++i) {
        if (step + i * kScaleWarps < steps) turns[i].load(args, tile, step + i * kScaleWarps);
      }
#pragma unroll
      for (int i = 0; i < kTurns && step < stages; ++i, step += kScaleWarps, stage.skip(kScaleWarps)) {
        stage.await_empty();
        turns[i].add_to(stage);
        sync_wave();
        if (thread_id() % 32 == 0) arrive(stage.full());
      }
    }
    step -= stages;
  });
}
