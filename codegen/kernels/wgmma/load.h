// The ring of stages, and the producer that fills it by TMA.
#pragma once

#include "codegen/kernels/wgmma/shape.h"

/// One plane of one operand in a stage: `kLines` rows of A or columns of B, by one step of K. `kSharers`
/// blocks of the cluster need the same data; each loads a part for all.
template <int kLines, bool kKMajor, int kSharers>
struct OperandTile {
  static constexpr int kBytes = kLines * kLineBytes;
  static constexpr bool kMnMajor = !kKMajor;

  DEVICE static void load(u32 to, const TensorMap& map, int line, int k, int member, u32 barrier, int part,
                          u16 sharers) {
    // An MN-major tile arrives in squares of 64 lines by 64 of K.
    constexpr int kSquares = kKMajor ? 1 : kLines / kStepK;
    constexpr int kOuter = (kKMajor ? kLines : kStepK) / kSharers;
#pragma unroll
    for (int square = 0; square < kSquares; ++square) {
      const u32 address = to + (square * kStepK + part * kOuter) * kLineBytes;
      const BoxOrigin at = kKMajor ? BoxOrigin{k, line + part * kOuter, member}
                                   : BoxOrigin{line + square * kStepK, k + part * kOuter, member};
      if (kSharers == 1) tma_load(address, map, at, barrier);
      if (kSharers > 1) tma_multicast(address, map, at, barrier, sharers);
    }
  }

  /// What the matrix unit reads for the `slice`th 16 of K, from the line at `address` on.
  DEVICE static u64 descriptor(u32 address, int slice) {
    constexpr u64 kSwizzle128 = 1ULL << 62;
    constexpr u64 kBetweenEights = u64{8 * kLineBytes / 16} << 32;
    constexpr u32 kBetweenSquares = (kKMajor ? 1 : kStepK * kLineBytes / 16) << 16;
    const u32 start = (address & 0x3FFFF) / 16 + slice * (kKMajor ? 2 : kLineBytes);
    return kSwizzle128 | kBetweenEights | (kBetweenSquares + start);
  }
};

using TileA = OperandTile<TILE_M, kPieces || TRANS_A, CLUSTER_N>;
using TileB = OperandTile<TILE_N, kPieces || !TRANS_B, CLUSTER_M>;

/// A place in the ring. The producer and the consumers each keep their own.
struct Stage {
  u32 shared;
  u32 index = 0, parity = 0;

  DEVICE u32 a(int plane = 0) const { return shared + index * kStageBytes + plane * TileA::kBytes; }
  DEVICE u32 b(int plane = 0) const { return a(kPlanes) + plane * TileB::kBytes; }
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
  DEVICE void announce(const Tile& tile) const {
    tile_slot() = {static_cast<int>(tile.row), static_cast<int>(tile.column), static_cast<int>(tile.member),
                   tile.slice};
  }
  DEVICE Tile announced_tile(const KernelArgs& args) const {
    await_full();
    const Vector<int, 4> words = tile_slot();
    const auto word = [&](int i) { return __shfl_sync(~0U, words.at[i], 0); };  // Into a uniform register.
    const i64 k_begin = word(3) * args.slice_k;
    return {word(0), word(1), word(2), word(3), k_begin, least(args.k, k_begin + args.slice_k)};
  }
  DEVICE Vector<int, 4>& tile_slot() const {
    return reinterpret_cast<Vector<int, 4>*>(shared_memory() + kTilesOffset)[index];
  }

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

/// Two otherwise idle warps set the barriers up, while the producer finds its first tile.
DEVICE void set_up_ring(u32 shared, int warp) {
  if (warp > kProducerWarp + 1 && elected()) {
#pragma unroll
    for (u32 index = 0; index < STAGES; ++index) {
      const Stage stage{shared, index};
      const bool of_full = warp % 2 == 0;
      init_barrier(of_full ? stage.full() : stage.empty(), of_full ? 1 : kGroupsPerTile * 4 * kClusterBlocks);
    }
    if (kClusterBlocks > 1) publish_barriers();
  }
  if (kClusterBlocks > 1) meet_cluster();
  sync_block();
}

/// One thread loads for the whole block. Blocks whose tile lies outside D still load their parts. When alpha
/// is zero, A and B must not be read, and each tile gets one empty stage that announces it.
DEVICE void produce_tiles(const KernelArgs& args, const TensorMaps& maps, const PrepassArgs& pieces,
                          u32 shared, Tile tile, bool skips_product) {
  const u32 rank = kClusterBlocks == 1 ? 0 : rank_in_cluster();
  const int part_b = rank % CLUSTER_M, part_a = rank / CLUSTER_M % CLUSTER_N;
  const u16 share_a = (1 | 1 << CLUSTER_M * (CLUSTER_N - 1)) << (rank - part_a * CLUSTER_M);
  const u16 share_b = ((1 << CLUSTER_M) - 1) << (rank - part_b);
  const bool batched_a = (kPieces ? pieces.a.stride : args.a.stride) != 0;
  const bool batched_b = (kPieces ? pieces.b.stride : args.b.stride) != 0;

  Stage stage{shared};
  for (ItemWalk walk = own_items(args);;) {
    int k = tile.k_begin * kParts * kPlanes;
#pragma unroll 1
    for (int step = 0, steps = skips_product ? 1 : steps_of(tile); step < steps; ++step, stage.next()) {
      await_phase(stage.empty(), stage.parity ^ 1);
      if (step == 0) stage.announce(tile);
      arrive_expecting(stage.full(), skips_product ? 0 : kStageBytes);
      if (skips_product) continue;
#pragma unroll
      for (int plane = 0; plane < kPlanes; ++plane, k += kStepK) {
        TileA::load(stage.a(plane), maps.a, tile.row, k, batched_a ? tile.member : 0, stage.full(), part_a,
                    share_a);
        TileB::load(stage.b(plane), maps.b, tile.column * kParts, k, batched_b ? tile.member : 0,
                    stage.full(), part_b, share_b);
      }
    }
    walk = walk.after(1);
    if (!walk.exists(args)) return;
    tile = tile_of(args, walk.item);
  }
}
