// The fast way out for FP32 from pieces: straight from registers, where eight lanes fill a memory sector.
#pragma once

#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/wgmma/shape.h"

/// Returns false, having stored nothing, if there is an addend, a sum to redo, or a tile cut short along n.
DEVICE bool store_from_registers(const KernelArgs& args, const Tile& tile, int group, Epilogue epilogue,
                                 const Sums& sums) {
  const bool partial = args.partials != nullptr;
  const bool plain = partial || (!epilogue.reads_c() && args.bias == nullptr);
  if (!plain || tile.column + kTileColumns > args.n) return false;
  float probes[4] = {};  // Zero times a sum is zero unless the sum is not finite.
#pragma unroll
  for (int i = 0; i < TILE_N / 2; ++i) probes[i % 4] = multiply_add(sums.slabs[0][i], 0.0F, probes[i % 4]);
  const bool finite = probes[0] + probes[1] + probes[2] + probes[3] == 0;
  if (!all_of_threads(kStagingBarrier + group, kWarpgroup, finite)) return false;

  if (partial) epilogue.alpha = make_number(1);
  i64 ld = partial ? args.m : args.d.ld;
  asm volatile("" : "+l"(ld));  // Or its multiples would take up registers throughout the main loop.
#pragma unroll
  for (int i = 0; i < Sums::kRows; ++i) {
    const i64 row = tile.row + Sums::row(group, i);
    if (row >= product_rows(args)) continue;
    const MemberRow at = unfold(args, tile.member, row);
    Acc* to = partial ? partials_of(args, tile.slice, at) : member_of<Acc>(args.d, at.member) + at.row;
    to += (tile.column + Sums::column(0)) * ld;
#pragma unroll
    for (int j = 0; j < Sums::kColumns; ++j) {
      *to = epilogue.finish(sums.at(i, j), Acc{});
      to += (Sums::column(j + 1) - Sums::column(j)) * ld;
    }
  }
  return true;
}
