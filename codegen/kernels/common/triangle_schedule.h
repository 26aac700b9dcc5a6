// The tile scheduler's part for products with a triangle: which tiles exist, and which part of K each needs.
#pragma once

/// A cluster of tiles, along the axis that bands are cut from and along the other.
struct Cell {
  u32 major, minor;
};

/// In bands of `group`, as `tile_of` draws them.
DEVICE Cell cell_of_rectangle(u32 number, Cell cells, u32 group) {
  const u32 band = number / (group * cells.minor) * group, height = least(group, cells.major - band);
  number -= band * cells.minor;
  return {band + number % height, number / height};
}

/// Of the cells of kMajor x kMinor elements that reach the diagonal or lie below it. A band starts with its
/// rectangle, and ends with the steps that are left. runtime/plans/schedule.cpp counts the same cells.
template <u32 kMajor, u32 kMinor>
DEVICE Cell cell_of_triangle(u32 number, Cell cells, u32 group) {
  const auto width = [&](u32 major) {
    return least(cells.minor, ((major + 1) * kMajor + kMinor - 1) / kMinor);
  };
#pragma unroll 1
  for (u32 band = 0;; band += group) {
    const u32 height = least(group, cells.major - band), shared = width(band);
    if (number < height * shared) return {band + number % height, number / height};
    number -= height * shared;
#pragma unroll 1
    for (u32 major = band + 1; major < band + height; ++major) {
      if (number < width(major) - shared) return {major, shared + number};
      number -= width(major) - shared;
    }
  }
}

/// Leaves out the K steps in which a triangular operand is zero for the tile's whole cluster.
template <u32 kRows, u32 kColumns>
DEVICE Tile without_zeros(const KernelArgs& args, Tile tile) {
  const bool by_row = args.region == kUpToRow || args.region == kFromRow;
  const i64 first = by_row ? tile.row / kRows * kRows : tile.column / kColumns * kColumns;
  const i64 end = first + (by_row ? kRows : kColumns);
  if (args.region == kFromRow || args.region == kFromColumn) tile.k_begin = first / K_STEP * K_STEP;
  if (args.region == kUpToRow || args.region == kUpToColumn)
    tile.k_end = least(args.k, (end + K_STEP - 1) / K_STEP * K_STEP);
  return tile;
}

/// Where tiles differ in length, the longest come first.
template <int kTileM, int kTileN, int kClusterM, int kClusterN>
DEVICE Tile tile_in_region(const KernelArgs& args, u32 item) {
  constexpr u32 kBlocks = kClusterM * kClusterN, kRows = kTileM * kClusterM, kColumns = kTileN * kClusterN;
  const u32 in_cluster = item % kBlocks, slice = item / kBlocks % args.splits;
  const u32 per_member = args.blocks / kBlocks / args.splits / static_cast<u32>(args.batch);
  const u32 member = item / kBlocks / args.splits / per_member,
            number = item / kBlocks / args.splits % per_member;

  const bool by_column =
      args.region == kUpperTiles || args.region == kUpToColumn || args.region == kFromColumn;
  const u32 down = args.tiles_m / kClusterM, across = args.tiles_n / kClusterN;
  const Cell cells = by_column ? Cell{across, down} : Cell{down, across};
  Cell cell = args.region == kLowerTiles   ? cell_of_triangle<kRows, kColumns>(number, cells, args.group)
              : args.region == kUpperTiles ? cell_of_triangle<kColumns, kRows>(number, cells, args.group)
                                           : cell_of_rectangle(number, cells, args.group);
  if (args.region == kUpToRow || args.region == kUpToColumn) cell.major = cells.major - 1 - cell.major;

  const i64 tile_m = (by_column ? cell.minor : cell.major) * kClusterM + in_cluster % kClusterM;
  const i64 tile_n = (by_column ? cell.major : cell.minor) * kClusterN + in_cluster / kClusterM;
  const i64 k_begin = slice * args.slice_k;
  return without_zeros<kRows, kColumns>(
      args, {tile_m * kTileM, tile_n * kTileN, member, static_cast<int>(slice), k_begin,
             least(args.k, k_begin + args.slice_k)});
}
