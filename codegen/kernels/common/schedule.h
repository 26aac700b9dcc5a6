// The tile scheduler of every family. Work comes in numbered items, each one slice of K of one tile of D.
// A block takes the item of its own number and, if it is persistent, every grid-size-th after that.
#pragma once

#include "codegen/kernels/common/platform.h"

struct Tile {
  i64 row, column;  ///< Of its first output. In a cluster, a tile may lie wholly outside D.
  i64 member;       ///< Of the batch, or the group.
  int slice;        ///< Of split-K.
  i64 k_begin, k_end;
#if WITH_GROUPS
  i64 column_end;
  int cuts;  ///< By how many boxes a kernel that narrows its tiles has narrowed this one.
#endif
};

#if WITH_GROUPS
#include "codegen/kernels/common/group_schedule.h"
#else
constexpr bool kGrouped = false;
/// The first column that is not the tile's to store. Loads may go on up to n.
DEVICE i64 end_of_columns(const KernelArgs& args, const Tile&) { return args.n; }
#endif

/// Exact for dividends below 2^20. Floats divide several times sooner than integers do on NVIDIA.
DEVICE u32 small_quotient(u32 dividend, u32 divisor) {
#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
  float reciprocal;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(static_cast<float>(divisor)));
  return (dividend + 0.5F) * reciprocal;
#else
  return dividend / divisor;
#endif
}

#if WITH_TRIANGLE
#include "codegen/kernels/common/triangle_schedule.h"
#endif

/// From fastest to slowest, an item's number counts: its place in the cluster, its slice of K, clusters down
/// a band, clusters along the band, bands, and batch members. Tiles that run at the same time then share rows
/// of A and columns of B, which stay in cache. With bands of 2 (`group`), 4 x 3 tiles go in this order:
///
///     0  2  4
///     1  3  5
///     6  8 10
///     7  9 11
template <int kTileM, int kTileN, int kClusterM = 1, int kClusterN = 1, bool kByReciprocals = !TARGET_CPU>
DEVICE Tile tile_of(const KernelArgs& args, u32 item) {
#if WITH_TRIANGLE
  return tile_in_region<kTileM, kTileN, kClusterM, kClusterN>(args, item);
#endif
#if WITH_GROUPS
  return GroupWalk<kTileM, kTileN, kClusterM, kClusterN>().tile_of(args, item);
#endif
  const Reciprocals& by = args.reciprocals;
  if constexpr (kByReciprocals) {
    if (__builtin_expect(by.splits == 0, false))
      return tile_of<kTileM, kTileN, kClusterM, kClusterN, false>(args, item);
  }
  const auto divide = [](u32 dividend, u32 divisor, u32 reciprocal) {
    return kByReciprocals ? static_cast<u32>(u64{2 * dividend} * reciprocal >> 32) : dividend / divisor;
  };
  const u32 in_cluster = item % (kClusterM * kClusterN), cluster = item / (kClusterM * kClusterN);
  u32 rest = divide(cluster, args.splits, by.splits);
  const u32 slice = cluster - rest * args.splits;

  const u32 clusters_m = static_cast<u32>(args.tiles_m) / kClusterM,
            clusters_n = static_cast<u32>(args.tiles_n) / kClusterN;
  const u32 member = divide(rest, clusters_m * clusters_n, by.member);
  rest -= member * clusters_m * clusters_n;
  const u32 band_start = divide(rest, args.group * clusters_n, by.band) * args.group;
  rest -= band_start * clusters_n;
  const u32 band_height = least<u32>(args.group, clusters_m - band_start);
  const u32 along_band = divide(rest, band_height, band_height == args.group ? by.group : by.last_group);

  const i64 tile_m = (band_start + rest - along_band * band_height) * kClusterM + in_cluster % kClusterM;
  const i64 tile_n = along_band * kClusterN + in_cluster / kClusterM;
  const i64 k_begin = slice * args.slice_k;
  return {tile_m * kTileM,         tile_n * kTileN, member,
          static_cast<int>(slice), k_begin,         least(args.k, k_begin + args.slice_k)};
}

#if !TARGET_CPU
DEVICE u32 block_number(const KernelArgs& args) { return args.first_block + block_index(); }

/// AMD deals blocks to its dies in turn, and each die has its own cache. Renumbered, a die gets neighbours.
DEVICE u32 block_number_by_die(const KernelArgs& args) {
  const u32 block = block_number(args), die = block % args.dies;
#if WITH_TRIANGLE
  if (args.region >= kUpToRow) return block;  // Or one die would get all the long tiles.
#endif
  return die * (args.blocks / args.dies) + least(die, args.blocks % args.dies) + block / args.dies;
}
#endif

/// The items of one persistent block in a grid of `grid` blocks.
struct ItemWalk {
  u32 item, grid;

  DEVICE bool is_first() const { return item < grid; }
  DEVICE ItemWalk after(int items) const { return {item + items * grid, grid}; }
};

/// Rows of the product that the tiles cover. A folded batch shares B, and its members' rows are stacked.
DEVICE i64 product_rows(const KernelArgs& args) { return args.folded ? args.m * args.batch : args.m; }

struct MemberRow {
  i64 member, row;
};

/// Where a row of the product lies. Folded products have fewer than 2^31 rows.
DEVICE MemberRow unfold(const KernelArgs& args, i64 member, i64 row) {
  if (!args.folded) return {member, row};
  const u32 folded_member = static_cast<u32>(row) / static_cast<u32>(args.m);
  return {folded_member, row - folded_member * args.m};
}
