// Adds up the slices of a K split, in slice order, and finishes D.
#include "codegen/kernels/common/epilogue.h"

using Sums = Vector<Compute, ROWS>;
constexpr int kInFlight = 8;

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args) {
  // The plan keeps the outputs below 2^31.
  const u32 outputs = args.m * args.n * args.batch;
  const u32 first = ((args.first_block + block_index()) * THREADS + thread_index()) * ROWS;
  const u32 column = first / static_cast<u32>(args.m);
  const u32 member = column / static_cast<u32>(args.n);
  await_previous_kernel();
  release_next_kernel();
  if (first >= outputs) return;

  const OutputRows<ROWS> rows(args, alpha_of(args), value_of(args.beta), {member, first - column * args.m});
  const Sums addend = rows.addend(column - member * args.n);
  const Compute* partials = static_cast<const Compute*>(args.partials) + first;
  Sums sums{};
  for (i64 split = 0; split < args.splits; split += kInFlight) {
    Sums slices[kInFlight] = {};
#pragma unroll
    for (int s = 0; s < kInFlight; ++s) {
      if (split + s < args.splits)
        slices[s] = *reinterpret_cast<const Sums*>(partials + (split + s) * outputs);
    }
#pragma unroll
    for (int s = 0; s < kInFlight; ++s) {
#pragma unroll
      for (int i = 0; i < ROWS; ++i) sums.at[i] = sums.at[i] + slices[s].at[i];
    }
  }
  rows.store(column - member * args.n, sums, addend);
}
