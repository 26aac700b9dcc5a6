// The scales of 8-bit operands on their way to the consumers.
#pragma once

#include "codegen/kernels/wgmma/load.h"

#if !CHUNK || !RELAXED
/// A narrow tile's steps are so short that its scales must all be on their way from the start.
DEVICE void prefetch_chunk_scales(const KernelArgs& args, const Tile& tile, int steps, u32 thread) {
#pragma unroll 1
  for (int step = thread; step < steps; step += 32 * kScaleWarps) {
    const auto fetch = [&](const auto& scales, i64 line, i64 lines) {
      if (scales.kAlongK)
        prefetch_to_l1(scales.place_of_chunk(least(line, lines - 1), tile.k_begin / kScaleChunk + step));
    };
    fetch(scales_of_a(args, tile.member), row_of_a(args, tile, 0), args.m);
#pragma unroll
    for (int column = 0; column < TILE_N; column += 8) fetch(scales_of_b(args), tile.column + column, args.n);
  }
}

/// Adds a step's scales to each stage. Stages that need none, such as those of C, only get the arrival. The
/// warps take the stages in turn, so that each has three steps to wait for memory.
DEVICE void produce_scales(const KernelArgs& args, const PrepassArgs&, u32 shared, int own_turn,
                           Needs needs) {
  static_assert(STAGES >= kScaleWarps);  // Or one could wait for an mbarrier's phase after next.
  constexpr int kOfRows = TILE_M / 32, kOfColumns = (TILE_N + 31) / 32;
  const u32 lane = thread_id() % 32;
  Stage stage{shared};
  int turn = 0;
  for_each_own_tile(args, first_tile_if_known(args), [&](const Tile& tile) {
    const ScalesA a = scales_of_a(args, tile.member);
    const ScalesB b = scales_of_b(args);
    const int steps = needs.product ? steps_of(tile) : 0;
    const int stages = most(steps, 1) + (needs.c_in_ring ? kStagesOfC : 0);
    if (TILE_N <= 64) prefetch_chunk_scales(args, tile, steps, 32 * own_turn + lane);
#pragma unroll 1
    for (int step = 0; step < stages; ++step, stage.next(), turn = (turn + 1) % kScaleWarps) {
      if (turn != own_turn) continue;
      const int chunk = tile.k_begin / kScaleChunk + step;
      float scales[kOfRows + kOfColumns] = {};
      if (step < steps) {
#pragma unroll
        for (int i = 0; i < kOfRows; ++i)
          scales[i] = a.of_chunk(least<int>(row_of_a(args, tile, 32 * i + lane), args.m - 1), chunk);
#pragma unroll
        for (int i = 0; i < kOfColumns; ++i)
          scales[kOfRows + i] = b.of_chunk(least<int>(tile.column + 32 * i + lane, args.n - 1), chunk);
      }
      stage.await_empty();
#pragma unroll
      for (int i = 0; i < kOfRows + kOfColumns; ++i) {
        if (32 * i + lane < TILE_M + TILE_N) stage.scales()[32 * i + lane] = scales[i];
      }
      sync_wave();
      if (lane == 0) arrive(stage.full());
    }
  });
}
#endif

/// By the consumers at a tile's start, for the scales that its epilogue will wait for.
DEVICE void prefetch_scales(const KernelArgs& args, const Tile& tile, int group, Epilogue epilogue) {
  if (is_zero(epilogue.alpha)) return;
  const u32 line = thread_id() % kWarpgroup * 8;  // A memory sector apart.
  if (ScalesA::kInEpilogue && line < kSlabs * kSlabRows) {
    const i64 row = least(row_of_a(args, tile, Sums::first_row(group) + line), args.m - 1);
    prefetch_to_l1(scales_of_a(args, tile.member).first + (ScalesA::kKind == ScaleKind::vector ? row : 0));
  }
  if (ScalesB::kInEpilogue && line < TILE_N) {
    const i64 column = least(tile.column + line, args.n - 1);
    prefetch_to_l1(scales_of_b(args).first + (Epilogue::kScalesColumns ? column : 0));
  }
}
