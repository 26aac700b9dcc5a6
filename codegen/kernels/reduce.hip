// The second launch of split-K: adds up the partial sums in slice order, and finishes D.
#include "codegen/kernels/common/epilogue.h"

using Sums = Vector<Acc, ROWS>;
constexpr int kInFlight = 8;

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args) {
  // The plan keeps the outputs below 2^31.
  const u32 outputs = args.m * args.n * args.batch;
  const u32 first = ((block_number(args)) * THREADS + thread_index()) * ROWS;
  const u32 column = first / static_cast<u32>(args.m);
  const u32 member = column / static_cast<u32>(args.n);
  await_previous_kernel();
  release_next_kernel();
  if (first >= outputs) return;
#if WITH_TRIANGLE
  if (side_of_diagonal(args.d.structure, first - column * args.m, ROWS, column - member * args.n, 1) < 0)
    return;
#endif

  const OutputRows<ROWS> rows(args, epilogue_of(args), {member, first - column * args.m});
  const Sums addend = rows.addend(column - member * args.n);
  const Acc* partials = static_cast<const Acc*>(args.partials) + first;
  Sums sums{};
  for (i64 slice = 0; slice < args.splits; slice += kInFlight) {
    Sums slices[kInFlight] = {};
#pragma unroll
    for (int s = 0; s < kInFlight; ++s) {
      if (slice + s < args.splits)
        slices[s] = *reinterpret_cast<const Sums*>(partials + (slice + s) * outputs);
    }
#pragma unroll
    for (int s = 0; s < kInFlight; ++s) {
#pragma unroll
      for (int i = 0; i < ROWS; ++i) sums.at[i] = sums.at[i] + slices[s].at[i];
    }
  }
  rows.store(column - member * args.n, sums, addend);
}
