// How a block's warpgroups share its tile, and its shared memory.
#pragma once

#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/wgmma/instructions.h"
#include "solutiondb/prepass_args.h"

/// FP32 may arrive as a high and a low FP16 piece or, for TF32, as the high one alone. A complex product
/// arrives as a real one with K and N doubled.
constexpr bool kPieces = CHUNK != 0;
constexpr bool kOnePiece = kPieces && RELAXED, kTwoPieces = kPieces && !RELAXED;
/// Pieces cannot hold every FP32 value, and the largest round to Inf as TF32: see common/redo.h.
constexpr bool kGuarded = sizeof(In) >= sizeof(f32);
constexpr int kPlanes = kTwoPieces ? 2 : 1;

// A step of K is one swizzled line, and takes four wgmmas.
constexpr int kLineBytes = 128, kSlicesPerStep = 4;
constexpr int kStepK = kLineBytes / (kPieces ? sizeof(f16) : sizeof(In));
constexpr int kSlabRows = 64;  // A slab is the rows of one wgmma instruction.
constexpr int kGroupsPerTile = PINGPONG ? 1 : CONSUMERS;
constexpr int kSlabs = TILE_M / kSlabRows / kGroupsPerTile;  // Of one warpgroup.
/// For swiglu a warpgroup has one slab of gates, and one of the values that they multiply.
constexpr int kOutputSlabs = kGated ? 1 : kSlabs;
static_assert(!kGated || kSlabs == 2);
constexpr int kProducerWarp = 4 * CONSUMERS;
constexpr int kScaleWarps = 3;  // The rest of the producer's warpgroup.
constexpr int kTileColumns = TILE_N / kParts;
constexpr int kClusterBlocks = CLUSTER_M * CLUSTER_N;

// Shared memory holds the stages, each warpgroup's staging for stores, each stage's barriers and
// announced tile, and the scales: each warp's for two pieces, else each stage's.
constexpr int kStageBytes = (TILE_M + TILE_N) * kLineBytes * kPlanes;
constexpr int kStagingOffset = STAGES * kStageBytes;
constexpr int kBarriersOffset = kStagingOffset + CONSUMERS * STAGING_BYTES;
constexpr int kTilesOffset = kBarriersOffset + STAGES * 16;
constexpr int kScalesOffset = kTilesOffset + STAGES * 16;
static_assert(kScalesOffset + SCALES_BYTES <= SHARED_BYTES);

// 16-bit C and D move by TMA in boxes of one slab by STORE_COLUMNS. C follows a tile's K steps through the
// ring.
#if WITH_SWAP
constexpr bool kHasBoxes = false;
#else
constexpr bool kHasBoxes = kIsHalf<Out>;
#endif
constexpr int kBoxBytes = STORE_COLUMNS * kLineBytes;
constexpr int kBoxesOfGroup = kOutputSlabs * TILE_N / STORE_COLUMNS;
constexpr int kBoxesPerStage = kStageBytes / (kGroupsPerTile * kBoxBytes);
constexpr int kStagesOfC = (kBoxesOfGroup + kBoxesPerStage - 1) / kBoxesPerStage;
static_assert(!kHasBoxes || kStagesOfC < STAGES);

/// Whether a fast store can move D in aligned runs of 16 bytes, which is also how finely TMA clips a column.
/// The plan demands that the members of pointer arrays be aligned.
DEVICE bool stores_in_eights(const KernelArgs& args, Epilogue epilogue) {
#if WITH_TRIANGLE
  if (args.d.structure != kGeneral) return false;
#endif
  const auto aligned = [](MatrixArg matrix) {
    if (matrix.indirect) matrix = {nullptr, matrix.ld, 0, matrix.offset};
    return holds_runs<8>(matrix);
  };
  // The second output borrows the tensor map of C, and nothing would clip it at the last gate.
  const bool aux_fits = !AUX || (args.beta_is_zero && !args.d.indirect && aligned(aux_of(args)) &&
                                 (!kGated || args.m % (TILE_M * CLUSTER_M) == 0));
  return args.splits == 1 && args.m % (kGated ? 16 : 8) == 0 && aligned(args.d) &&
         (!epilogue.reads_c() || aligned(args.c)) && aux_fits;
}

/// A warpgroup's boxes go along each slab in turn.
DEVICE BoxOrigin origin_of_box(BoxOrigin corner, int box) {
  const u32 columns = box * STORE_COLUMNS;
  return {corner.inner + static_cast<int>(columns / TILE_N * kSlabRows),
          corner.outer + static_cast<int>(columns % TILE_N), corner.member};
}

DEVICE Member strided_member(i64 stride, i64 member) {
  return {stride == 0 ? 0 : static_cast<int>(member), 0};
}

/// The map of a pointer array spans all memory, from the array on: see runtime/tensor_views.cpp.
DEVICE Member member_in_map(const MatrixArg& matrix, i64 member) {
  if (!matrix.indirect) return strided_member(matrix.stride, member);
  const u64 origin = reinterpret_cast<u64>(matrix.data) & -kMemberStep;
  const u64 distance = static_cast<const u64*>(matrix.data)[member] - origin;
  return {static_cast<int>(distance % kMemberLeap / kMemberStep), static_cast<int>(distance / kMemberLeap)};
}

// Names of barriers; the warpgroup's number is added to the first two.
constexpr int kStagingBarrier = 1, kTurnBarrier = 4, kConsumersBarrier = 7;

DEVICE int steps_of(const Tile& tile) { return ((tile.k_end - tile.k_begin) * kParts + kStepK - 1) / kStepK; }

/// The row of op(A) that a row of the tile holds.
DEVICE i64 row_of_a(const KernelArgs& args, const Tile& tile, u32 row) {
  if (!kGated) return tile.row + row;
  const u32 slab = row / kSlabRows;
  return (tile.row + slab % 2 * args.m) / 2 + slab / 2 * kSlabRows + row % kSlabRows;
}

/// One thread's share of a tile: two rows of each slab, and every fourth pair of real columns.
template <class Part>
struct SumsOf {
  static constexpr int kRows = 2 * kSlabs;
  static constexpr int kColumns = TILE_N / 4 / kParts;

  Part slabs[kSlabs][TILE_N / 2];

  DEVICE auto at(int i, int j) const {
    const Part* pair = slabs[i / 2] + j * kParts / 2 * 4 + i % 2 * 2;
    return make_number<Either<kComplex, Acc, Part> >(pair[j * kParts % 2], pair[1]);
  }
  DEVICE Part& real_at(int i, int j) { return slabs[i / 2][j / 2 * 4 + i % 2 * 2 + j % 2]; }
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
using Sums = SumsOf<Real>;
