// Prefetching into L2. That cache is coherent, so a prefetch is safe even while the previous kernel still
// writes the same memory.
#pragma once

#include "codegen/kernels/common/nvidia.h"
#include "codegen/kernels/common/operands.h"
#include "codegen/kernels/common/schedule.h"

/// Part of a matrix as it is stored.
struct Rectangle {
  i64 row, column, row_end, column_end;
};

/// `kThreads` threads fetch up to kRows x kColumns elements of it.
template <class T, u32 kRows, u32 kColumns, u32 kThreads>
DEVICE void prefetch(const MatrixArg& matrix, i64 member, Rectangle area, u32 thread) {
#if TARGET_SM
  constexpr u32 kCacheLine = 128 / sizeof(T), kPerColumn = (kRows + kCacheLine - 1) / kCacheLine;
  const T* first = member_of<const T>(matrix, member);
#pragma unroll 1
  for (u32 item = thread; item < kPerColumn * kColumns; item += kThreads) {
    const i64 row = area.row + item % kPerColumn * kCacheLine, column = area.column + item / kPerColumn;
    if (row < area.row_end && column < area.column_end) prefetch_to_cache(first + row + column * matrix.ld);
  }
#endif
}

/// Whether it is for this block to prefetch its tile of C, if beta is not zero.
DEVICE bool is_first_to_read_c(const KernelArgs& args, const Tile& tile) {
  return tile.slice == 0 && !args.folded && args.partials == nullptr;
}

/// Starts on a tile's first `kDepth` of A, the weights of a linear layer, before the wait for the previous
/// kernel. Memory then stays busy between two calls.
template <u32 kTileM, u32 kDepth, u32 kThreads>
DEVICE void prefetch_weights(const KernelArgs& args, const Tile& tile, u32 thread) {
  // More than a few microseconds' worth only delays the loads that are needed first.
  constexpr u32 kBlocks = (5 << 20) / (kTileM * kDepth * sizeof(In));
  if (block_number(args) >= kBlocks || !args.alpha_is_nonzero || args.a.indirect || tile.column != 0) return;
  if (TRANS_A) {
    prefetch<In, kDepth, kTileM, kThreads>(args.a, tile.member, {tile.k_begin, tile.row, tile.k_end, args.m},
                                           thread);
  } else {
    prefetch<In, kTileM, kDepth, kThreads>(args.a, tile.member, {tile.row, tile.k_begin, args.m, tile.k_end},
                                           thread);
  }
}
