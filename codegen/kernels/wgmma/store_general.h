// The store for any type and alignment, and for split-K. The sums pass through shared memory in panels, so
// that stores are whole lines, their code stays short, and the slices of a cluster can add up.
#pragma once

#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/common/redo.h"
#include "codegen/kernels/wgmma/ring.h"
#include "codegen/kernels/wgmma/store_registers.h"

constexpr int kPanelPitch = kSlabRows + 4 / kParts;  // Free of bank conflicts.

/// One slab of a tile, or some of its columns, in shared memory.
struct Panel {
  Acc* sums;
  int member, slice;
  int row, column;
  int columns;
  int slices;  ///< Blocks of the cluster whose panels add up.

  /// Each load maps its own address: one mapped pointer for a row takes narrow tiles' main loop out of
  /// uniform registers.
  template <int kRun>
  DEVICE Vector<Acc, kRun> load(int row_here, int column_here, int slice) const {
    const u32 rank =
        slices == 1 ? rank_in_cluster() : slice * kClusterBlocks + rank_in_cluster() % kClusterBlocks;
    return *static_cast<const Vector<Acc, kRun>*>(
        shared_of_block(sums + column_here * kPanelPitch + row_here, rank));
  }
};

/// A panel is PANEL_COLUMNS real columns of one slab.
constexpr int kPanelsPerSlab = (TILE_N + PANEL_COLUMNS - 1) / PANEL_COLUMNS;
constexpr int kPanelColumns = PANEL_COLUMNS / kParts;
constexpr int kSumsPerPanelRow = kPanelColumns / 4;

#if WITH_FUSION
/// For swiglu. What the gates multiply lies one panel further on.
template <int kRun>
DEVICE void store_gated_panel(const KernelArgs& args, const Panel& panel, Epilogue epilogue) {
  constexpr int kRuns = kSlabRows / kRun, kAbreast = kWarpgroup / kRuns;
  const int thread = thread_id() % kWarpgroup, row = thread % kRuns * kRun;
  if (panel.row + row >= args.m / 2) return;
  const OutputRows<kRun> gates(args, epilogue, {panel.member, panel.row + row});
  const OutputRows<kRun> gated(args, epilogue, {panel.member, panel.row + row + args.m / 2});
  const int width = panel.slices > 1 ? kTileColumns : kPanelColumns;
#pragma unroll 1
  for (int column = (panel.slices > 1 ? panel.slice * kAbreast : 0) + thread / kRuns; column < panel.columns;
       column += panel.slices * kAbreast) {
    Vector<Acc, kRun> sums[2] = {};
    for (int slice = 0; slice < panel.slices; ++slice) {
#pragma unroll
      for (int half = 0; half < 2; ++half) sums[half] += panel.load<kRun>(row, half * width + column, slice);
    }
    if constexpr (kGated) gates.store_gated(panel.column + column, sums[0], gated, sums[1]);
  }
}
#endif

/// A thread keeps `kRun` rows and walks along the columns. Slices add up in order, and share out the columns.
template <int kRun>
DEVICE void store_panel(const KernelArgs& args, const Panel& panel, Epilogue epilogue) {
#if WITH_FUSION
  if constexpr (kGated) return store_gated_panel<kRun>(args, panel, epilogue);
#endif
  using Run = Vector<Acc, kRun>;
  constexpr int kRuns = kSlabRows / kRun, kAbreast = kWarpgroup / kRuns;
  constexpr int kInFlight = kRun * kParts == 4 && kSlabs * TILE_N > 160 ? 2 : 4;  // As the registers allow.
  const int thread = thread_id() % kWarpgroup, row = thread % kRuns * kRun;
  const bool inside = panel.row + row < product_rows(args);
  const MemberRow at = unfold(args, panel.member, inside ? panel.row + row : 0);
  const OutputRows<kRun> output(args, epilogue, at);
  const int columns = inside ? least<i64>(args.n - panel.column, panel.columns) : 0;
  const int stride = panel.slices * kAbreast;

#pragma unroll 1
  for (int start = 0; start < panel.columns; start += kInFlight * stride) {
    const int first = start + (panel.slices > 1 ? panel.slice * kAbreast : 0) + thread / kRuns;
    Run sums[kInFlight] = {};
    Vector<Scalar, kRun> addends[kInFlight] = {};
#pragma unroll(kRun > 1 && kSlabs * TILE_N <= 128 ? 2 : 1)
    for (int slice = 0; slice < panel.slices; ++slice) {
#pragma unroll
      for (int j = 0; j < kInFlight; ++j) {
        if (first + j * stride < columns) sums[j] += panel.load<kRun>(row, first + j * stride, slice);
      }
    }
#pragma unroll
    for (int j = 0; j < kInFlight; ++j) {
      const int column = first + j * stride;
      if (column < columns && args.partials == nullptr) addends[j] = output.addend(panel.column + column);
    }
#pragma unroll
    for (int j = 0; j < kInFlight; ++j) {
      const i64 column = panel.column + first + j * stride;
      if (first + j * stride >= columns) continue;
      if (args.partials == nullptr) output.store(column, sums[j], addends[j]);
      if (args.partials != nullptr)
        *reinterpret_cast<Run*>(partials_of(args, panel.slice, at) + column * args.m) = sums[j];
    }
  }
}

/// Inlined as well, it would make ptxas give up uniform registers for the whole kernel, main loop included.
__device__ __noinline__ void store_panel_unaligned(const KernelArgs& args, Panel panel, Epilogue epilogue) {
  store_panel<1>(args, panel, epilogue);
}

/// Writes this thread's sums of one panel to `to`, and there redoes those that the guard finds not finite.
template <class T>
DEVICE void post_panel(const KernelArgs& args, const Tile& tile, int group, const Sums& sums, int panel,
                       T* to) {
  const auto place = [&](int half, int j) -> T& {
    return to[Sums::column(j) * kPanelPitch + Sums::row(0, half)];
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
      const T sum = sums.at(known / kPanelsPerSlab * 2 + e % 2, j);
      place(e % 2, e / 2) = sum;
      if constexpr (kGuarded) finite &= is_finite(sum);
    }
  }
  if constexpr (kGuarded) {
    static_assert(!kGuarded || TILE_N % PANEL_COLUMNS == 0);
#pragma unroll 1
    for (int half = 0; half < 2 && !__all_sync(~0U, finite); ++half) {
      T row[kSumsPerPanelRow];
#pragma unroll
      for (int j = 0; j < kSumsPerPanelRow; ++j) row[j] = place(half, j);
      redo_row<kSumsPerPanelRow>(
          args, tile,
          row_of_a(args, tile,
                   Sums::row(group, half) + (kSlabs > 1 ? panel / kPanelsPerSlab * kSlabRows : 0)),
          [&](int j) {
            return tile.column + (kSlabs > 1 ? panel % kPanelsPerSlab : panel) * kPanelColumns +
                   Sums::column(j);
          },
          [&](int j) -> T& { return row[j]; });
#pragma unroll
      for (int j = 0; j < kSumsPerPanelRow; ++j) place(half, j) = row[j];
    }
  }
}

/// Alone, a warpgroup posts and stores panel by panel in its staging. In a cluster of slices it posts whole
/// slabs over the stages, which a block with one tile has finished with.
DEVICE void store_sums(const KernelArgs& args, const Tile& tile, int group, bool in_cluster,
                       Epilogue epilogue, const Sums& sums) {
  constexpr int kRun = 16 / sizeof(Acc), kSlabSums = kTileColumns * kPanelPitch;
  static_assert(kSlabs / kOutputSlabs * kPanelColumns * kPanelPitch * sizeof(Acc) <= STAGING_BYTES);
  static_assert(!SUMS_IN_CLUSTER || TILE_M / kSlabRows * kSlabSums * sizeof(Acc) <= kBarriersOffset);
  const bool whole_runs =
      args.m % (kGated ? 2 * kRun : kRun) == 0 && holds_runs<kRun>(args.c) && holds_runs<kRun>(args.d);
  if (in_cluster) sync_threads(kConsumersBarrier, CONSUMERS * kWarpgroup);

#pragma unroll 1
  for (int panel = 0; panel < kOutputSlabs * kPanelsPerSlab; ++panel) {
    const int slab = panel / kPanelsPerSlab, column = panel % kPanelsPerSlab * kPanelColumns;
    Acc* slab_sums = reinterpret_cast<Acc*>(shared_memory()) + (group * kSlabs + slab) * kSlabSums;
    Acc* staging = reinterpret_cast<Acc*>(shared_memory() + kStagingOffset + group * STAGING_BYTES);
    const int member = tile.member, first_column = tile.column;
    const int row = row_of_a(args, tile, Sums::first_row(group)) + slab * kSlabRows;

    if (!in_cluster) sync_threads(kStagingBarrier + group, kWarpgroup);
    Acc* const to = in_cluster ? slab_sums + column * kPanelPitch : staging;
    post_panel(args, tile, group, sums, panel, to);
    if (kGated)
      post_panel(args, tile, group, sums, panel + kPanelsPerSlab,
                 to + (in_cluster ? kSlabSums : kPanelColumns * kPanelPitch));
    if (in_cluster && column + kPanelColumns < kTileColumns) continue;
    if (in_cluster) sync_cluster();
    if (!in_cluster) sync_threads(kStagingBarrier + group, kWarpgroup);

    Panel posted = in_cluster
                       ? Panel{slab_sums, member, tile.slice, row, first_column, kTileColumns, args.splits}
                       : Panel{staging,
                               member,
                               tile.slice,
                               row,
                               first_column + column,
                               least(kPanelColumns, kTileColumns - column),
                               1};
    if (kGrouped || kGated)
      posted.columns = least<i64>(posted.columns, end_of_columns(args, tile) - posted.column);
    if (whole_runs) store_panel<kRun>(args, posted, epilogue);
    if (!whole_runs) store_panel_unaligned(args, posted, epilogue);
  }
}

/// With the interface of TmaStore.
struct GeneralStore {
  using Held = Sums;

  int group;
  bool in_cluster;
  Epilogue epilogue;

  DEVICE static int stages_of_c() { return 0; }
  DEVICE void prepare(const KernelArgs&, const Tile&) const {}
  DEVICE void store(const KernelArgs& args, const Tile& tile, Stage&, const auto& sums) const {
    if constexpr (kStoresFromRegisters) {
      if (!in_cluster && store_from_registers(args, tile, group, epilogue, sums)) return;
    }
    store_sums(args, tile, group, in_cluster, epilogue, sums);
  }
  DEVICE void finish() const {}
};
