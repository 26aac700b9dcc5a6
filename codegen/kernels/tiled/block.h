// One block's work in the fma and mma families: one tile of D.
//
//     global memory --load--> stages in shared memory --multiply--> sums in registers --store--> D
//                   loader.h                          main_loop.h                     output.h
//
// The families differ only in their Product, which holds a thread's sums:
//   LayoutA, LayoutB        how it wants a stage laid out
//   origin_a, origin_b      where in a stage the thread starts to read
//   kChunks, read, multiply the parts of a step, and what is done with each
//   group                   the thread's K group
//   Run, for_each_run       the sums, in runs down a column; kSwapsFloats if neighbouring floats are swapped
//   kGuarded                whether sums that are not finite are redone; it then has block_needs_redo
#pragma once

#include "codegen/kernels/common/prefetch.h"
#include "codegen/kernels/tiled/main_loop.h"
#include "codegen/kernels/tiled/output.h"

/// C is not needed until the end, when a short product would wait for it.
DEVICE void prefetch_c(const KernelArgs& args, const Tile& tile) {
  constexpr int kShortProduct = 1024;
  if (!TARGET_SM || args.slice_k > kShortProduct || !is_first_to_read_c(args, tile)) return;
  if (is_zero(beta_of(args))) return;
  prefetch<Out, TILE_M, TILE_N, THREADS>(args.c, tile.member, {tile.row, tile.column, args.m, args.n},
                                         thread_index());
}

template <class Product, template <class, class> class LoaderOf = Loader>
DEVICE void compute_tile(const KernelArgs& args, u32 block, int stagger = 0) {
  if (kGrouped) await_previous_kernel();  // It may write the groups' sizes.
  // Large tiles would not notice the time that reciprocals save, and have no registers to spare for two ways.
  const Tile tile = tile_of<TILE_M, TILE_N, 1, 1, (TILE_M * TILE_N < 128 * 96)>(args, block);
  if (!kGrouped) await_previous_kernel();
  release_next_kernel();
  if (kGrouped && tile.column >= end_of_columns(args, tile)) return;
  const Scalar alpha = args.k == 0 ? Scalar{} : alpha_of(args);

  Product product(args);
  multiply_slice<LoaderOf>(args, tile, !is_zero(alpha), stagger, product, [&] { prefetch_c(args, tile); });
  store_tile(args, tile, {alpha, beta_of(args)}, product);
}
