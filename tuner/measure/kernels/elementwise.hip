// The second kernel of a baseline: what an application runs after a vendor's product that lacks its epilogue.
// It reads that product as `args.a`. ALPHA, BETA, BIAS and AUX are 1 for each step that it has, and SCALE_A
// and SCALE_B are 0 for no scale, 1 for a tensor's and 2 for a vector.
#include "codegen/kernels/common/activation.h"

constexpr int kHalves = kGated ? 2 : 1;

template <class T>
DEVICE T* address_in(const MatrixArg& matrix, i64 member, i64 row, i64 column) {
  return static_cast<T*>(matrix.data) + member * matrix.stride + column * matrix.ld + row;
}

template <int kKind>
DEVICE float scale_of(const float* scales, i64 line) {
  return kKind == 0 ? 1 : scales[kKind == 2 ? line : 0];
}

DEVICE void store(Out* to, const float (&values)[ROWS]) {
  store_global(to, narrowed<ROWS>([&](int i) { return values[i]; }));
}

/// A thread takes ROWS x COLUMNS outputs, and has all its loads in flight before it stores anything.
DEVICE void work(const KernelArgs& args, u64 thread) {
  const u64 rows = args.m / kHalves, runs = rows / ROWS, strips = (args.n + COLUMNS - 1) / COLUMNS;
  const u64 strip = thread / runs;
  const i64 member = strip / strips;
  const i64 row = (thread - strip * runs) * ROWS, first = (strip - member * strips) * COLUMNS;
  if (member >= args.batch) return;

  Vector<In, ROWS> sums[COLUMNS][kHalves];
  float factors[kHalves][ROWS], biases[kHalves][ROWS];
#pragma unroll
  for (int half = 0; half < kHalves; ++half) {
    const i64 source = row + half * rows;
#pragma unroll
    for (int j = 0; j < COLUMNS; ++j)
      sums[j][half] = load_vector<ROWS>(address_in<In>(args.a, member, source, least(first + j, args.n - 1)));
#pragma unroll
    for (int i = 0; i < ROWS; ++i) {
      factors[half][i] =
          (ALPHA ? static_cast<float>(args.alpha.real) : 1) * scale_of<SCALE_A>(args.scale_a, source + i);
      biases[half][i] = BIAS ? widen(static_cast<const Out*>(args.bias)[source + i]) : 0;
    }
  }

#pragma unroll
  for (int j = 0; j < COLUMNS; ++j) {
    const i64 column = first + j;
    if (column >= args.n) return;
    const float of_column = scale_of<SCALE_B>(args.scale_b, column);
    Vector<Out, ROWS> c{};
    if (BETA) c = load_vector<ROWS>(address_in<Out>(args.c, member, row, column));
    float results[ROWS];
#pragma unroll
    for (int half = 0; half < kHalves; ++half) {
      float values[ROWS];
#pragma unroll
      for (int i = 0; i < ROWS; ++i) {
        values[i] = static_cast<float>(widen(sums[j][half].at[i])) * factors[half][i] * of_column;
        if (BIAS) values[i] += biases[half][i];
        if (BETA) values[i] += static_cast<float>(args.beta.real) * widen(c.at[i]);
        results[i] = half == 0 ? activate(values[i]) : results[i] * values[i];
      }
      const MatrixArg aux{args.aux, kHalves * args.d.ld, kHalves * args.d.stride};
      if (AUX) store(address_in<Out>(aux, member, row + half * rows, column), values);
    }
    store(address_in<Out>(args.d, member, row, column), results);
  }
}

#if TARGET_CPU
HOST_KERNEL(const KernelArgs* arguments, unsigned block, char*) {
  const KernelArgs args = *arguments;
  for (int thread = 0; thread < THREADS; ++thread) work(args, u64{block} * THREADS + thread);
}
#else
KERNEL(THREADS, 1)(ARGUMENT KernelArgs args) { work(args, u64{block_index()} * THREADS + thread_index()); }
#endif
