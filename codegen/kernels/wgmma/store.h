// From sums to memory, for any type and alignment: partial sums, and slices added up across a cluster, too.
// The sums pass through a board in shared memory, so that stores are whole lines and their code stays short.
#pragma once

#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/common/redo.h"
#include "codegen/kernels/wgmma/store_registers.h"

constexpr int kBoardPitch = kSlabRows + 4 / kParts;  // Free of bank conflicts.

/// Whether every `kRun`th row starts an aligned vector.
template <class T, int kRun>
DEVICE bool holds_runs(const MatrixArg& matrix) {
  const u64 elements = matrix.ld | matrix.stride | matrix.offset;
  return !matrix.indirect &&
         (reinterpret_cast<u64>(matrix.data) | elements * sizeof(T)) % (kRun * sizeof(T)) == 0;
}

/// One slab of a tile, or some of its columns, in shared memory.
struct Board {
  Compute* sums;
  int member, split;
  int row, column;
  int columns;
  int slices;  ///< Blocks of the cluster whose boards add up.

  template <int kRun>
  DEVICE Vector<Compute, kRun> load(int row_here, int column_here, int slice) const {
    const u32 rank =
        slices == 1 ? rank_in_cluster() : slice * kClusterBlocks + rank_in_cluster() % kClusterBlocks;
    return *static_cast<const Vector<Compute, kRun>*>(
        shared_of_block(sums + column_here * kBoardPitch + row_here, rank));
  }
};

/// A thread keeps `kRun` rows and walks along the columns. Slices add up in order, and share out the columns.
template <int kRun>
DEVICE void store_board(const KernelArgs& args, const Board& board, Compute alpha, Compute beta) {
  using Run = Vector<Compute, kRun>;
  constexpr int kRuns = kSlabRows / kRun, kAbreast = kWarpgroup / kRuns;
  constexpr int kInFlight = kRun * kParts == 4 && kSlabs * TILE_N > 160 ? 2 : 4;  // As the registers allow.
  const int thread = thread_id() % kWarpgroup, row = thread % kRuns * kRun;
  const bool inside = board.row + row < product_rows(args);
  const MemberRow at = unfold(args, board.member, inside ? board.row + row : 0);
  const OutputRows<kRun> output(args, alpha, beta, at);
  const int columns = inside ? least<i64>(args.n - board.column, board.columns) : 0;
  const int stride = board.slices * kAbreast;

#pragma unroll 1
  for (int start = 0; start < board.columns; start += kInFlight * stride) {
    const int first = start + (board.slices > 1 ? board.split * kAbreast : 0) + thread / kRuns;
    Run sums[kInFlight] = {}, addends[kInFlight] = {};
#pragma unroll(kSlabs* TILE_N <= 128 ? 2 : 1)
    for (int slice = 0; slice < board.slices; ++slice) {
#pragma unroll
      for (int j = 0; j < kInFlight; ++j) {
        if (first + j * stride >= columns) continue;
        const Run run = board.load<kRun>(row, first + j * stride, slice);
#pragma unroll
        for (int i = 0; i < kRun; ++i) sums[j].at[i] = sums[j].at[i] + run.at[i];
      }
    }
#pragma unroll
    for (int j = 0; j < kInFlight; ++j) {
      const int column = first + j * stride;
      if (column < columns && args.partials == nullptr) addends[j] = output.addend(board.column + column);
    }
#pragma unroll
    for (int j = 0; j < kInFlight; ++j) {
      const i64 column = board.column + first + j * stride;
      if (first + j * stride >= columns) continue;
      if (args.partials == nullptr) output.store(column, sums[j], addends[j]);
      if (args.partials != nullptr)
        *reinterpret_cast<Run*>(partials_of(args, board.split, at) + column * args.m) = sums[j];
    }
  }
}

/// Inlined as well, it would make ptxas give up uniform registers for the whole kernel, main loop included.
__device__ __noinline__ void store_board_unaligned(const KernelArgs& args, Board board, Compute alpha,
                                                   Compute beta) {
  store_board<1>(args, board, alpha, beta);
}

/// A panel is BOARD_COLUMNS real columns of one slab.
constexpr int kPanelsPerSlab = (TILE_N + BOARD_COLUMNS - 1) / BOARD_COLUMNS;
constexpr int kPanelColumns = BOARD_COLUMNS / kParts;
constexpr int kSumsPerPanelRow = kPanelColumns / 4;

/// Writes this thread's sums of one panel to `board`, and there redoes those that pieces left not finite.
DEVICE void post_panel(const KernelArgs& args, const Tile& tile, int group, const Sums& sums, int panel,
                       Compute* board) {
  const auto place = [&](int half, int j) -> Compute& {
    return board[Sums::column(j) * kBoardPitch + Sums::row(0, half)];
  };
  bool finite = true;
#pragma unroll
  for (int known = 0; known < kSlabs * kPanelsPerSlab; ++known) {
    // Registers can be indexed only by constants. With `known == panel`, the compiler would index by the
    // latter.
    if ((1U << panel >> known & 1) == 0) continue;
#pragma unroll
    for (int e = 0; e < 2 * kSumsPerPanelRow; ++e) {
      const int j = known % kPanelsPerSlab * kSumsPerPanelRow + e / 2;
      if (j >= Sums::kColumns) continue;
      const Compute sum = sums.at(known / kPanelsPerSlab * 2 + e % 2, j);
      place(e % 2, e / 2) = sum;
      if (kPieces) finite &= is_finite(sum);
    }
  }
#if CHUNK
  static_assert(TILE_N % BOARD_COLUMNS == 0);
#pragma unroll 1
  for (int half = 0; half < 2 && !__all_sync(~0U, finite); ++half) {
    Compute row[kSumsPerPanelRow];
#pragma unroll
    for (int j = 0; j < kSumsPerPanelRow; ++j) row[j] = place(half, j);
    redo_row<kSumsPerPanelRow>(
        args, tile, tile.row + Sums::row(group, half),
        [&](int j) { return tile.column + panel * kPanelColumns + Sums::column(j); },
        [&](int j) -> Compute& { return row[j]; });
#pragma unroll
    for (int j = 0; j < kSumsPerPanelRow; ++j) place(half, j) = row[j];
  }
#endif
}

/// Alone, a warpgroup posts and stores panel by panel in its staging. In a cluster of slices it posts whole
/// slabs over the stages, which a block with one tile has finished with.
DEVICE void store_sums(const KernelArgs& args, const Tile& tile, int group, bool in_cluster, Compute alpha,
                       Compute beta, const Sums& sums) {
  constexpr int kRun = 16 / sizeof(Compute), kSlabSums = kTileColumns * kBoardPitch;
  static_assert(kPanelColumns * kBoardPitch * sizeof(Compute) <= STAGING_BYTES);
  static_assert(!SUMS_IN_CLUSTER || TILE_M / kSlabRows * kSlabSums * sizeof(Compute) <= kBarriersOffset);
  const bool whole_runs =
      args.m % kRun == 0 && holds_runs<Out, kRun>(args.c) && holds_runs<Out, kRun>(args.d);
  if (in_cluster) sync_threads(kComputeBarrier, COMPUTE_GROUPS * kWarpgroup);

#pragma unroll 1
  for (int panel = 0; panel < kSlabs * kPanelsPerSlab; ++panel) {
    const int slab = panel / kPanelsPerSlab, column = panel % kPanelsPerSlab * kPanelColumns;
    Compute* slab_board = reinterpret_cast<Compute*>(shared_memory()) + (group * kSlabs + slab) * kSlabSums;
    Compute* staging = reinterpret_cast<Compute*>(shared_memory() + kStagingOffset + group * STAGING_BYTES);
    const int member = tile.member, first_column = tile.column;
    const int row = tile.row + Sums::first_row(group) + slab * kSlabRows;

    if (!in_cluster) sync_threads(kStagingBarrier + group, kWarpgroup);
    post_panel(args, tile, group, sums, panel, in_cluster ? slab_board + column * kBoardPitch : staging);
    if (in_cluster && column + kPanelColumns < kTileColumns) continue;
    if (in_cluster) sync_cluster();
    if (!in_cluster) sync_threads(kStagingBarrier + group, kWarpgroup);

    const Board board =
        in_cluster ? Board{slab_board, member, tile.split, row, first_column, kTileColumns, args.splits}
                   : Board{staging,
                           member,
                           tile.split,
                           row,
                           first_column + column,
                           least(kPanelColumns, kTileColumns - column),
                           1};
    if (whole_runs) store_board<kRun>(args, board, alpha, beta);
    if (!whole_runs) store_board_unaligned(args, board, alpha, beta);
  }
}

/// With the interface of BoxStore.
struct GeneralStore {
  int group;
  bool in_cluster;
  Compute beta;

  DEVICE void store(const KernelArgs& args, const Tile& tile, Compute alpha, const Sums& sums) const {
    if (kPieces && !in_cluster && store_from_registers(args, tile, group, alpha, beta, sums)) return;
    store_sums(args, tile, group, in_cluster, alpha, beta, sums);
  }
  DEVICE void flush() const {}
  DEVICE void finish() const {}
};
