// Which tile and which slice of K a block works on. runtime/plans/product.cpp counts the blocks to match.
#pragma once

#include "codegen/kernels/common/platform.h"

struct Tile {
  i64 row, column;  ///< Of its first output. In a cluster, a tile may lie wholly outside D.
  i64 member;
  int split;
  i64 k_begin, k_end;
};

/// Below this, floats divide exactly, and several times sooner than integers do on NVIDIA.
constexpr u32 kSmallDividend = 1 << 20;

template <bool kSmall>
DEVICE u32 quotient(u32 dividend, u32 divisor) {
#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
  if constexpr (kSmall) {
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(static_cast<float>(divisor)));
    return (dividend + 0.5F) * reciprocal;
  }
#endif
  return dividend / divisor;
}

/// From fastest to slowest, a block's number counts: its place in the cluster along m and n, its slice of K,
/// clusters down a band, along the band, bands, and batch members. Bands keep neighbours' operands in cache.
template <int kTileM, int kTileN, int kClusterM = 1, int kClusterN = 1, bool kSmall = TARGET_SM != 0>
DEVICE Tile tile_of(const KernelArgs& args, u32 block) {
  if constexpr (kSmall) {
    if (block >= kSmallDividend) return tile_of<kTileM, kTileN, kClusterM, kClusterN, false>(args, block);
  }
  const u32 in_cluster = block % (kClusterM * kClusterN);
  const u32 cluster = block / (kClusterM * kClusterN);
  u32 rest = quotient<kSmall>(cluster, args.splits);
  const u32 split = cluster - rest * args.splits;

  const u32 clusters_m = args.tiles_m / kClusterM, clusters_n = args.tiles_n / kClusterN;
  const u32 member = quotient<kSmall>(rest, clusters_m * clusters_n);
  rest -= member * clusters_m * clusters_n;
  const u32 band_start = quotient<kSmall>(rest, args.group * clusters_n) * args.group;
  rest -= band_start * clusters_n;
  const u32 band_height = least<u32>(args.group, clusters_m - band_start);
  const u32 along_band = quotient<kSmall>(rest, band_height);

  const i64 tile_m = (band_start + rest - along_band * band_height) * kClusterM + in_cluster % kClusterM;
  const i64 tile_n = along_band * kClusterN + in_cluster / kClusterM;
  const i64 k_begin = split * args.slice_k;
  return {tile_m * kTileM,         tile_n * kTileN, member,
          static_cast<int>(split), k_begin,         least(args.k, k_begin + args.slice_k)};
}

/// Rows of the product that the tiles cover.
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
