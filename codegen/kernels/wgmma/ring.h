// The ring of stages. The producer waits until a stage is empty and has TMA fill it; the consumers wait until
// it is full, read it, and release it. Each wait is for one phase of an mbarrier.
#pragma once

#include "codegen/kernels/wgmma/shape.h"

/// One operand in a stage: `kLineCount` rows of A or columns of B, by one step of K. It keeps the orientation
/// that it has in memory: K-major as a row of 128 bytes for each line, or MN-major as boxes of up to 64 lines
/// with a row for each k.
template <int kLineCount, bool kIsKMajor>
struct OperandTile {
  static constexpr int kLines = kLineCount, kBytes = kLines * kLineBytes;
  static constexpr bool kKMajor = kIsKMajor, kMnMajor = !kKMajor;
  static constexpr int kRowBytes = kKMajor ? kLineBytes : 2 * least(kLines, kStepK);

  /// What wgmma reads for the `slice`th quarter of the step, from the line at `address` on. It counts in 16
  /// bytes.
  DEVICE static u64 descriptor(u32 address, int slice) {
    constexpr u64 kSwizzle = kRowBytes == 128 ? 1 : kRowBytes == 64 ? 2 : kRowBytes == 32 ? 3 : 0;
    constexpr u32 kEightRows = 8 * kRowBytes / 16;
    constexpr u32 kLeading = kKMajor ? 1 : kRowBytes == kLineBytes ? kStepK * kLineBytes / 16 : kEightRows;
    const u32 start = (address & 0x3FFFF) / 16 + slice * (kKMajor ? 2 : kRowBytes);
    return kSwizzle << 62 | u64{kEightRows} << 32 | ((kLeading << 16) + start);
  }
};

using TileA = OperandTile<TILE_M, kPieces || TRANS_A>;
using TileB = OperandTile<TILE_N, kPieces || !TRANS_B>;

/// A tile as the producer announces it.
using TileWords = Vector<int, 4>;

#if WITH_GROUPS
// The group's end takes the slice's word. The slice and the cuts fit below the row, a multiple of 64.
constexpr u32 kMostSlices = 8;  // Of a cluster: the family's `max_cluster_splits`.
static_assert((MOST_CUTS + 1) * kMostSlices <= kSlabRows);

DEVICE TileWords words_of(const Tile& tile) {
  return {static_cast<int>(tile.row + tile.cuts * kMostSlices + tile.slice), static_cast<int>(tile.column),
          static_cast<int>(tile.member), static_cast<int>(tile.column_end)};
}
DEVICE Tile tile_in(TileWords words) {
  const u32 below_row = words.at[0] % u32{kSlabRows};
  Tile tile{words.at[0] & -kSlabRows, words.at[1], words.at[2], static_cast<int>(below_row % kMostSlices)};
  tile.column_end = words.at[3];
  tile.cuts = MOST_CUTS > 0 ? below_row / kMostSlices : 0;
  return tile;
}
#else
DEVICE TileWords words_of(const Tile& tile) {
  return {static_cast<int>(tile.row), static_cast<int>(tile.column), static_cast<int>(tile.member),
          tile.slice};
}
DEVICE Tile tile_in(TileWords words) { return {words.at[0], words.at[1], words.at[2], words.at[3]}; }
#endif

/// A place in the ring. The producer and the consumers each keep their own.
struct Stage {
  u32 shared;
  u32 index = 0, parity = 0;

  DEVICE u32 a(int plane = 0) const { return shared + index * kStageBytes + plane * TileA::kBytes; }
  DEVICE u32 b(int plane = 0) const { return a(kPlanes) + plane * TileB::kBytes; }
  /// Where the `box`th box of a consumer's part of C lies, if this is its stage.
  DEVICE u32 c(int group, int box) const {
    return a() + (group % kGroupsPerTile * kBoxesPerStage + box % kBoxesPerStage) * kBoxBytes;
  }
  /// Those of the tile's rows and columns, for this step's chunk of K.
  DEVICE float* scales() const {
    return reinterpret_cast<float*>(shared_memory() + kScalesOffset) +
           index * (SCALES_BYTES / STAGES / sizeof(float));
  }
  DEVICE u32 full() const { return shared + kBarriersOffset + index * 8; }
  DEVICE u32 empty() const { return full() + STAGES * 8; }

  DEVICE void next() {
    if (++index == STAGES) index = 0, parity ^= 1;
  }
  DEVICE void skip(u32 steps) {
    parity ^= (index + steps) / STAGES & 1;
    index = (index + steps) % STAGES;
  }
  /// Finding a tile takes several divisions, so the producer announces it with the tile's first stage.
  DEVICE void announce(const Tile& tile) const { tile_slot() = words_of(tile); }
  DEVICE Tile announced_tile(const KernelArgs& args) const {
    await_full();
    TileWords words = tile_slot();
#pragma unroll
    for (int& word : words.at) word = __shfl_sync(~0U, word, 0);  // Into a uniform register.
    Tile tile = tile_in(words);
    tile.k_begin = tile.slice * args.slice_k;
    tile.k_end = least(args.k, tile.k_begin + args.slice_k);
#if WITH_TRIANGLE
    tile = without_zeros<TILE_M * CLUSTER_M, kTileColumns * CLUSTER_N>(args, tile);
#endif
    return tile;
  }
  DEVICE TileWords& tile_slot() const {
    return reinterpret_cast<TileWords*>(shared_memory() + kTilesOffset)[index];
  }

  DEVICE void await_empty() const { await_phase(empty(), parity ^ 1); }
  DEVICE void await_full() const { await_phase(full(), parity); }
  /// By each warp that has read the stage, to every block that loads into it.
  DEVICE void release() const {
    const u32 lane = thread_id() % 32;
    if (kClusterBlocks == 1 && lane == 0) arrive(empty());
    if (kClusterBlocks > 1 && lane < kClusterBlocks) {
      arrive_in_block(empty(), rank_in_cluster() / kClusterBlocks * kClusterBlocks + lane);
    }
  }
};

/// The first four consumer warps set the barriers up, while the producer finds its first tile.
DEVICE void set_up_ring(u32 shared, int warp) {
  if (warp < 4 && elected()) {
#pragma unroll
    for (u32 first = 0; first < STAGES; first += 4) {
      const Stage stage{shared, first + warp};
      if (stage.index >= STAGES) break;
      init_barrier(stage.full(), 1 + (kOnePiece ? kScaleWarps : kScalesAlongK ? 1 : 0));
      init_barrier(stage.empty(), kGroupsPerTile * 4 * kClusterBlocks);
    }
    if (kClusterBlocks > 1) publish_barriers();
  }
  if (kClusterBlocks > 1) meet_cluster();
  sync_block();
}
