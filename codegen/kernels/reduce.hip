// The second launch of split-K: adds up the partial sums in slice order, and finishes D.
#include "codegen/kernels/common/epilogue.h"

using Sums = Vector<Acc, ROWS>;
constexpr int kInFlight = 8;
/// Rows of the product that make one of D.
constexpr int kPaired = kGated ? 2 : 1;

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args) {
  // The plan keeps the sums of a slice below 2^31.
  const u32 slice_sums = args.m * args.n * args.batch, height = static_cast<u32>(args.m) / kPaired;
  const u32 first = ((block_number(args)) * THREADS + thread_index()) * ROWS;
  const u32 column = first / height;
  const u32 member = column / static_cast<u32>(args.n);
  await_previous_kernel();
  release_next_kernel();
  if (first >= slice_sums / kPaired) return;
  const i64 row = first - column * (args.m / kPaired);
#if WITH_TRIANGLE
  if (side_of_diagonal(args.d.structure, row, ROWS, column - member * args.n, 1) < 0) return;
#endif

  const OutputRows<ROWS> rows(args, epilogue_of(args), {member, row});
  const auto addend = rows.addend(column - member * args.n);
  const Acc* partials = static_cast<const Acc*>(args.partials) + (kGated ? first + column * height : first);
  Sums sums[kPaired] = {};
  for (i64 slice = 0; slice < args.splits; slice += kInFlight) {
    Sums slices[kPaired][kInFlight] = {};
#pragma unroll
    for (int s = 0; s < kInFlight; ++s) {
#pragma unroll
      for (int half = 0; half < kPaired; ++half) {
        if (slice + s < args.splits)
          slices[half][s] = load_vector<ROWS>(partials + (slice + s) * slice_sums + half * height);
      }
    }
#pragma unroll
    for (int s = 0; s < kInFlight; ++s) {
#pragma unroll
      for (int half = 0; half < kPaired; ++half) sums[half] += slices[half][s];
    }
  }
#if WITH_FUSION
  if constexpr (kGated) {
    const OutputRows<ROWS> up(args, epilogue_of(args), {member, row + height});
    return rows.store_gated(column - member * args.n, sums[0], up, sums[kPaired - 1]);
  }
#endif
  rows.store(column - member * args.n, sums[0], addend);
}
