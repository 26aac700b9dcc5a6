// The scales that only the epilogue applies are fetched while the tile multiplies.
#pragma once

#include "codegen/kernels/wgmma/shape.h"

/// By the consumers, at a tile's start.
DEVICE void prefetch_scales(const KernelArgs& args, const Tile& tile, int group, Epilogue epilogue) {
  if (is_zero(epilogue.alpha)) return;
  const u32 line = thread_id() % kWarpgroup * 8;  // A memory sector apart.
  if (ScalesA::kInEpilogue && line < kSlabs * kSlabRows) {
    const i64 row = least(row_of_a(args, tile, Sums::first_row(group) + line), args.m - 1);
    prefetch_to_l1(ScalesA(args, tile.member).first + (ScalesA::kKind == ScaleKind::vector ? row : 0));
  }
  if (ScalesB::kInEpilogue && line < TILE_N) {
    const i64 column = least(tile.column + line, args.n - 1);
    prefetch_to_l1(ScalesB(args).first + (Epilogue::kScalesColumns ? column : 0));
  }
}
