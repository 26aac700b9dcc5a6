// On the host: adds up the slices of a K split, in slice order, and finishes D.
#include "codegen/kernels/common/epilogue.h"

HOST_KERNEL(const KernelArgs* arguments, unsigned block, char*) {
  const KernelArgs args = *arguments;
  const i64 outputs = args.m * args.n * args.batch;
  const i64 first = i64{args.first_block + block} * OUTPUTS;
  const int count = least<i64>(OUTPUTS, outputs - first);

  Compute sums[OUTPUTS] = {};
  for (int split = 0; split < args.splits; ++split) {
    const Compute* slice = partials_of(args, split, {0, 0}) + first;
    for (int i = 0; i < count; ++i) sums[i] = sums[i] + slice[i];
  }

  const Compute alpha = alpha_of(args), beta = value_of(args.beta);
  MemberRow at{first / (args.m * args.n), first % args.m};
  i64 column = first / args.m % args.n;
  for (int i = 0; i < count; ++i) {
    const OutputRows<1> output(args, alpha, beta, at);
    output.store(column, {sums[i]}, output.addend(column));
    if (++at.row < args.m) continue;
    at.row = 0;
    column = (column + 1) % args.n;
    at.member += column == 0;
  }
}
