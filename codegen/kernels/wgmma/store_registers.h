// The fast store for 32-bit results: straight from registers, where eight lanes fill one or two memory
// sectors.
#pragma once

#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/wgmma/shape.h"

/// Whether D holds one result for each sum, in the sums' own type.
constexpr bool kStoresFromRegisters = kSame<Out, Acc> && !kGated && !AUX;

/// Whether every sum of the warpgroup is finite. It is also a barrier.
DEVICE bool all_finite(int group, const Sums& sums) {
  Real probes[4] = {};  // Zero times a sum is zero unless the sum is not finite.
#pragma unroll
  for (const Accumulator& slab : sums.slabs) {
#pragma unroll
    for (int i = 0; i < TILE_N / 2; ++i) probes[i % 4] = multiply_add(slab[i], Real{}, probes[i % 4]);
  }
  const bool finite = probes[0] + probes[1] + probes[2] + probes[3] == 0;
  // Without the vote, ptxas takes the warp to diverge, and keeps the ring out of uniform registers.
  return __all_sync(~0U, all_of_threads(kStagingBarrier + group, kWarpgroup, finite));
}

/// Neighbouring lanes swap one of their two rows, so that each has two consecutive ones and half as many
/// accesses cover the tile. Two pieces are left as they are: a complex sum is as wide already.
constexpr int kRowsOfRun = kTwoPieces ? 1 : 2;
using RunOfSums = Vector<Acc, kRowsOfRun>;

DEVICE bool has_odd_row() { return thread_id() / 4 % 2 != 0; }
DEVICE int row_of_run(int group, int i) {
  return Sums::row(group, i) + (kRowsOfRun == 2 && has_odd_row() ? 7 : 0);
}

template <class Run = RunOfSums>
DEVICE Run run_of(const auto& sums, int i, int j) {
  if constexpr (kRowsOfRun == 1) {
    return {sums.at(i, j)};
  } else {
    const auto upper = sums.at(i, j), lower = sums.at(i + 1, j);
    const auto swapped = __shfl_xor_sync(~0U, has_odd_row() ? upper : lower, 4);
    return has_odd_row() ? Run{swapped, lower} : Run{upper, swapped};
  }
}

/// Walks along a thread's columns of one run of rows.
struct RunCursor {
  Acc* at;
  i64 ld;

  DEVICE RunCursor(Acc* row, i64 ld, const Tile& tile)
      : at(row + (tile.column + Sums::column(0)) * ld), ld(ld) {
    asm volatile("" : "+l"(this->ld));  // Or its multiples would take up registers throughout the main loop.
  }
  /// Column `j`, for j = 0, 1, 2 and so on.
  DEVICE RunOfSums& take(int j) {
    RunOfSums& run = *reinterpret_cast<RunOfSums*>(at);
    at += (Sums::column(j + 1) - Sums::column(j)) * ld;
    return run;
  }
};

DEVICE bool suits_registers(const KernelArgs& args, const Tile& tile, Epilogue epilogue) {
#if WITH_TRIANGLE
  const int side = side_of_diagonal(args.d.structure, tile.row, TILE_M, tile.column, kTileColumns);
  if (side <= 0 && args.partials == nullptr) return false;
#endif
  if (tile.column + kTileColumns > end_of_columns(args, tile)) return false;
  return kRowsOfRun == 1 || (tile.row + TILE_M <= args.m && args.m % 2 == 0 && holds_runs<2>(args.d) &&
                             (!epilogue.reads_c() || holds_runs<2>(args.c)));
}

/// Returns false, having stored nothing, if there is a sum to redo, or the tile is cut short or misaligned.
DEVICE bool store_from_registers(const KernelArgs& args, const Tile& tile, int group, Epilogue epilogue,
                                 const auto& sums) {
  if (!suits_registers(args, tile, epilogue) || (kGuarded && !all_finite(group, sums))) return false;
  const bool partial = args.partials != nullptr;
  if (partial) epilogue = {make_number<Scalar>(1), Scalar{}};
#pragma unroll
  for (int i = 0; i < Sums::kRows; i += kRowsOfRun) {
    const i64 row = tile.row + row_of_run(group, i);
    if (kTwoPieces && row >= product_rows(args)) continue;
    const MemberRow at = unfold(args, tile.member, row);
    RunOfSums bias;
    Epilogue of_row[kRowsOfRun];
#pragma unroll
    for (int e = 0; e < kRowsOfRun; ++e) {
      bias.at[e] = partial ? Acc{} : Epilogue::bias_of(args, {at.member, at.row + e});
      of_row[e] = partial ? epilogue : epilogue.of_row(args, {at.member, at.row + e});
    }
    RunCursor d(partial ? partials_of(args, tile.slice, at) : member_of<Acc>(args.d, at.member) + at.row,
                partial ? args.m : args.d.ld, tile);
    const auto store = [&](int j, auto addend) {
      RunOfSums run = run_of(sums, i, j);
      const float of_column = partial ? 1 : epilogue.scale_of_column(args, tile.column + Sums::column(j));
#pragma unroll
      for (int e = 0; e < kRowsOfRun; ++e) {
        const Acc value = of_row[e].finish(Epilogue::scaled(run.at[e], of_column), addend(e));
        run.at[e] = partial ? value : activate(value);
      }
      d.take(j) = run;
    };
    if (!epilogue.reads_c()) {
#pragma unroll
      for (int j = 0; j < Sums::kColumns; ++j) store(j, [&](int e) { return bias.at[e]; });
      continue;
    }
    // C may be D, so the compiler would not move a load above a store.
    constexpr int kSpareBytes = kSlabs * TILE_N > 256    ? 64
                                : kTwoPieces || PINGPONG ? 128
                                                         : 256;  // Of registers.
    constexpr int kBatch = least<int>(Sums::kColumns, kSpareBytes / sizeof(RunOfSums));
    RunCursor c(member_of<Acc>(args.c, at.member) + at.row, args.c.ld, tile);
#pragma unroll
    for (int first = 0; first < Sums::kColumns; first += kBatch) {
      RunOfSums old[kBatch];
#pragma unroll
      for (int j = first; j < least(first + kBatch, Sums::kColumns); ++j) old[j - first] = c.take(j);
#pragma unroll
      for (int j = first; j < least(first + kBatch, Sums::kColumns); ++j)
        store(j, [&](int e) { return epilogue.addend(old[j - first].at[e], bias.at[e]); });
    }
  }
  return true;
}
