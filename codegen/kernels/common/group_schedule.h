// The schedule of a grouped product. Items go group after group, so that neighbours share a matrix of A, and
// within a group in bands as usual. A group's first tile starts at its first column.
//
// The groups' sizes are on the device, and may come from the previous kernel: read them only after waiting
// for it. The host launches as many items as any sizes could need, and those left over get a tile with no
// columns.
#pragma once

constexpr bool kGrouped = true;
DEVICE i64 end_of_columns(const KernelArgs&, const Tile& tile) { return tile.column_end; }

/// Walks forward through the groups, so a persistent block passes each only once.
template <int kTileM, int kTileN, int kClusterM = 1, int kClusterN = 1>
class GroupWalk {
 public:
  /// Items must come in rising order.
  DEVICE Tile tile_of(const KernelArgs& args, u32 item) {
    while (item >= end_item_) {
      if (next_ == args.groups) return {};
      advance(args);
    }
    item -= first_item_;
    const u32 in_cluster = item % (kClusterM * kClusterN), cluster = item / (kClusterM * kClusterN);
    const u32 slice = cluster % args.splits, place = cluster / args.splits;
    const u32 band_start = place / (args.group * clusters_n()) * args.group;
    const u32 in_band = place - band_start * clusters_n();
    const u32 band_height = least<u32>(args.group, args.tiles_m / kClusterM - band_start);
    const i64 tile_m = (band_start + in_band % band_height) * kClusterM + in_cluster % kClusterM;
    const i64 tile_n = in_band / band_height * kClusterN + in_cluster / kClusterM;
    const i64 k_begin = slice * args.slice_k;
    Tile tile{tile_m * kTileM,
              begin_ + tile_n * kTileN,
              next_ - 1,
              static_cast<int>(slice),
              k_begin,
              least(args.k, k_begin + args.slice_k),
              end_};
#if WITH_NARROWING
    const u32 spare_columns = clusters_n() * kTileN - (end_ - begin_);
    tile.cuts = least<u32>(spare_columns / (clusters_n() * STORE_COLUMNS), MOST_CUTS);
    const int width = kTileN - tile.cuts * STORE_COLUMNS;
    tile.column = begin_ + tile_n * width;
    tile.column_end = least<i64>(end_, tile.column + width);
#endif
    return tile;
  }

  /// Of all groups.
  DEVICE u32 count_items(const KernelArgs& args) {
#pragma unroll 8
    while (next_ < args.groups) advance(args);
    return end_item_;
  }

 private:
  DEVICE u32 clusters_n() const { return static_cast<u32>(end_ - begin_ + kWidth - 1) / kWidth; }

  /// Whatever the totals say, the groups stay in order and within the matrices.
  DEVICE void advance(const KernelArgs& args) {
    begin_ = end_;
    end_ = least(most(args.group_ends[next_++], begin_), static_cast<int>(args.n));
    first_item_ = end_item_;
    end_item_ += clusters_n() * kClusterN * args.tiles_m * args.splits;
  }

  static constexpr int kWidth = kTileN * kClusterN;

  int next_ = 0, begin_ = 0, end_ = 0;
  u32 first_item_ = 0, end_item_ = 0;
};
