// Which tiles a block works on.
#pragma once

#include "codegen/kernels/wgmma/shape.h"

DEVICE Tile tile_of(const KernelArgs& args, u32 item) {
  return tile_of<TILE_M, kTileColumns, CLUSTER_M, CLUSTER_N>(args, item);
}

DEVICE ItemWalk own_items(const KernelArgs& args) { return {block_number(args), grid_blocks()}; }

#if WITH_GROUPS
using Groups = GroupWalk<TILE_M, kTileColumns, CLUSTER_M, CLUSTER_N>;

/// By a whole warp. The shuffle tells the compiler that it agrees.
DEVICE u32 count_of_items(const KernelArgs& args) { return __shfl_sync(~0U, Groups().count_items(args), 0); }

/// The groups are not known until the previous kernel has ended.
DEVICE Tile first_tile_if_known(const KernelArgs&) { return {}; }

DEVICE void for_each_own_tile(const KernelArgs& args, Tile, auto visit) {
  Groups groups;
  for (ItemWalk walk = own_items(args);; walk = walk.after(1)) {
    const Tile tile = groups.tile_of(args, walk.item);
    if (tile.column_end == 0) return;
    visit(tile);
  }
}
#else
DEVICE u32 count_of_items(const KernelArgs& args) { return args.blocks; }

DEVICE Tile first_tile_if_known(const KernelArgs& args) { return tile_of(args, block_number(args)); }

/// `tile` is what `first_tile_if_known` gave.
DEVICE void for_each_own_tile(const KernelArgs& args, Tile tile, auto visit) {
  for (ItemWalk walk = own_items(args);;) {
    visit(tile);
    walk = walk.after(1);
    if (walk.item >= args.blocks) return;
    tile = tile_of(args, walk.item);
  }
}
#endif
