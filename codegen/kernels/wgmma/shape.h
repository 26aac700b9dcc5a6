// How a block's warpgroups share its tile, and its shared memory.
#pragma once

#include "codegen/kernels/common/schedule.h"
#include "codegen/kernels/wgmma/instructions.h"
#include "solutiondb/prepass_args.h"

/// FP32 arrives as a high and a low FP16 piece; a complex product, as a real one with K and N doubled.
constexpr bool kPieces = sizeof(In) > 2;
constexpr int kPlanes = kPieces ? 2 : 1;

constexpr int kStepK = 64;  // Of 16-bit values: one swizzled line.
constexpr int kLineBytes = 128;
constexpr int kSlabRows = 64;  // A slab is the rows of one wgmma instruction.
constexpr int kGroupsPerTile = PINGPONG ? 1 : CONSUMERS;
constexpr int kSlabs = TILE_M / kSlabRows / kGroupsPerTile;  // Of one warpgroup.
constexpr int kProducerWarp = 4 * CONSUMERS;
constexpr int kTileColumns = TILE_N / kParts;
constexpr int kClusterBlocks = CLUSTER_M * CLUSTER_N;

// Shared memory holds the stages, each warpgroup's staging for stores, each stage's barriers and
// announced tile, and each warp's scales.
constexpr int kStageBytes = (TILE_M + TILE_N) * kLineBytes * kPlanes;
constexpr int kStagingOffset = STAGES * kStageBytes;
constexpr int kBarriersOffset = kStagingOffset + CONSUMERS * STAGING_BYTES;
constexpr int kTilesOffset = kBarriersOffset + STAGES * 16;
constexpr int kScalesOffset = kTilesOffset + STAGES * 16;
static_assert(kScalesOffset + (kPieces ? CONSUMERS * 4 * 512 : 0) <= SHARED_BYTES);

// Names of barriers; the warpgroup's number is added to the first two.
constexpr int kStagingBarrier = 1, kTurnBarrier = 4, kConsumersBarrier = 7;

DEVICE Tile tile_of(const KernelArgs& args, u32 block) {
  return tile_of<TILE_M, kTileColumns, CLUSTER_M, CLUSTER_N>(args, block);
}

DEVICE ItemWalk own_items(const KernelArgs& args) { return {block_number(args), gridDim.x}; }

DEVICE int steps_of(const Tile& tile) { return ((tile.k_end - tile.k_begin) * kParts + kStepK - 1) / kStepK; }

/// One thread's share of a tile: two rows of each slab, and every fourth pair of real columns.
struct Sums {
  static constexpr int kRows = 2 * kSlabs;
  static constexpr int kColumns = TILE_N / 4 / kParts;

  Accumulator slabs[kSlabs];

  DEVICE Acc at(int i, int j) const {
    const float* pair = slabs[i / 2] + j * kParts / 2 * 4 + i % 2 * 2;
    return make_number(pair[j * kParts % 2], pair[1]);
  }
  /// Of the warpgroup's first slab within the tile.
  DEVICE static int first_row(int group) { return group % kGroupsPerTile * kSlabs * kSlabRows; }
  DEVICE static int row(int group, int i) {
    const u32 thread = thread_id();
    return first_row(group) + i / 2 * kSlabRows + thread / 32 % 4 * 16 + i % 2 * 8 + thread % 32 / 4;
  }
  DEVICE static int column(int j) {
    const u32 lane = thread_id() % 4;
    return kComplex ? 4 * j + lane : j / 2 * 8 + 2 * lane + j % 2;
  }
};
