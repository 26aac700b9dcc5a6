// Stores 16-bit results across: the rows of a slab of sums become columns of D. Each warp works alone,
// through its quarter of the staging, so that it writes whole lines.
#pragma once

#include "codegen/kernels/wgmma/staging.h"

/// The part of D that a slab goes to. Its rows come in aligned eights.
struct Across {
  DEVICE Across(const KernelArgs& args, const Tile& tile, i64 row, i64 column)
      : corner(member_of<u16>(args.d, tile.member) + row + column * args.d.ld),
        ld(args.d.ld),
        rows(args.m - row),
        columns(end_of_columns(args, tile) - column) {}

  u16* corner;
  i64 ld;
  int rows, columns;  ///< Up to the edges of D.
};

/// `pair_of` takes an eight of the slab's columns and a half, as in staging.h. The staging must hold 64
/// lines.
DEVICE void store_across(const Across& to, int group, auto pair_of) {
  constexpr int kLines = 16, kCells = kLineBytes / 16;  // A cell holds an eight of one row.
  const u32 lane = thread_id() % 32, first_line = thread_id() / 32 % 4 * kLines;
  auto* cells = reinterpret_cast<Vector<u32, 4>*>(shared_memory() + kStagingOffset + group * STAGING_BYTES) +
                first_line * kCells;
  const auto cell_at = [&](u32 line, u32 cell) -> auto& { return cells[line * kCells + (cell ^ line % 8)]; };
#pragma unroll
  for (int first = 0; first < kEightsPerSlab; first += kCells) {
    sync_wave();
#pragma unroll
    for (int e = 0; e < 2 * least(kCells, kEightsPerSlab - first); ++e)
      cell_at(e % 2 * 8 + lane / 4, e / 2).at[lane % 4] = pair_of(first + e / 2, e % 2);
    sync_wave();
    const int row = 8 * (first + lane % kCells);
#pragma unroll
    for (int i = 0; i < kLines; i += 32 / kCells) {
      const int line = i + lane / kCells, column = first_line + line;
      if (row < least(to.rows, TILE_N) && column < to.columns)
        store_global(reinterpret_cast<u32*>(to.corner + row + column * to.ld), cell_at(line, lane % kCells));
    }
  }
}
