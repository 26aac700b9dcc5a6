// On the host: adds up the partial sums of split-K in slice order, and finishes D.
#include "codegen/kernels/common/epilogue.h"

HOST_KERNEL(const KernelArgs* arguments, unsigned block, char*) {
  const KernelArgs args = *arguments;
  const i64 outputs = args.m * args.n * args.batch;
  const i64 first = i64{args.first_block + block} * OUTPUTS;
  const int count = least<i64>(OUTPUTS, outputs - first);

  Acc sums[OUTPUTS] = {};
  for (int slice = 0; slice < args.splits; ++slice) {
    const Acc* partials = partials_of(args, slice, {0, 0}) + first;
    for (int i = 0; i < count; ++i) sums[i] = sums[i] + partials[i];
  }

  const Epilogue epilogue = epilogue_of(args);
  MemberRow at{first / (args.m * args.n), first % args.m};
  i64 column = first / args.m % args.n;
  for (int i = 0; i < count; ++i) {
    const OutputRows<1> output(args, epilogue, at);
    output.store(column, {sums[i]}, output.addend(column));
    if (++at.row < args.m) continue;
    at.row = 0;
    column = (column + 1) % args.n;
    at.member += column == 0;
  }
}
