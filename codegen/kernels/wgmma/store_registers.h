// The fast store for FP32 results: straight from registers, where eight lanes fill a memory sector.
#pragma once

#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/wgmma/shape.h"

/// Whether pieces left every sum of the warpgroup finite. It is also a barrier.
DEVICE bool all_finite(int group, const Sums& sums) {
  float probes[4] = {};  // Zero times a sum is zero unless the sum is not finite.
#pragma unroll
  for (int i = 0; i < TILE_N / 2; ++i) probes[i % 4] = multiply_add(sums.slabs[0][i], 0.0F, probes[i % 4]);
  return all_of_threads(kStagingBarrier + group, kWarpgroup,
                        probes[0] + probes[1] + probes[2] + probes[3] == 0);
}

/// Walks along a thread's columns of one row.
template <class T>
struct RowCursor {
  T* at;
  i64 ld;

  DEVICE RowCursor(T* row, i64 ld, const Tile& tile)
      : at(row + (tile.column + Sums::column(0)) * ld), ld(ld) {
    asm volatile("" : "+l"(this->ld));  // Or its multiples would take up registers throughout the main loop.
  }
  /// Column `j`, for j = 0, 1, 2 and so on.
  DEVICE T& take(int j) {
    T& element = *at;
    at += (Sums::column(j + 1) - Sums::column(j)) * ld;
    return element;
  }
};

/// Returns false, having stored nothing, if there is a sum to redo, or the tile is cut short along n.
DEVICE bool store_from_registers(const KernelArgs& args, const Tile& tile, int group, Epilogue epilogue,
                                 const Sums& sums) {
  if (tile.column + kTileColumns > args.n || (kPieces && !all_finite(group, sums))) return false;
  const bool partial = args.partials != nullptr;
  if (partial) epilogue = {make_number(1), Acc{}};
#pragma unroll
  for (int i = 0; i < Sums::kRows; ++i) {
    const i64 row = tile.row + Sums::row(group, i);
    if (row >= product_rows(args)) continue;
    const MemberRow at = unfold(args, tile.member, row);
    const Acc bias = partial ? Acc{} : Epilogue::bias_of(args, at.row);
    RowCursor<Acc> d(partial ? partials_of(args, tile.slice, at) : member_of<Acc>(args.d, at.member) + at.row,
                     partial ? args.m : args.d.ld, tile);
    if (!epilogue.reads_c()) {
#pragma unroll
      for (int j = 0; j < Sums::kColumns; ++j) d.take(j) = epilogue.finish(sums.at(i, j), bias);
      continue;
    }
    // C may be D, so the compiler would not move a load above a store.
    constexpr int kBatch = least(Sums::kColumns, (kSlabs * TILE_N > 256 ? 16 : 32) / kParts);
    RowCursor<const Acc> c(member_of<const Acc>(args.c, at.member) + at.row, args.c.ld, tile);
#pragma unroll
    for (int first = 0; first < Sums::kColumns; first += kBatch) {
      Acc old[kBatch];
#pragma unroll
      for (int j = first; j < least(first + kBatch, Sums::kColumns); ++j) old[j - first] = c.take(j);
#pragma unroll
      for (int j = first; j < least(first + kBatch, Sums::kColumns); ++j) {
        d.take(j) = epilogue.finish(sums.at(i, j), epilogue.addend(old[j - first], bias));
      }
    }
  }
  return true;
}
