// The epilogue's part for a symmetric or Hermitian result: only one triangle of C and D is touched.
#pragma once

#include "codegen/kernels/common/operands.h"

/// Where a part of D lies: 1 if inside the stored triangle and clear of the diagonal, -1 if wholly outside,
/// and else 0.
DEVICE int side_of_diagonal(int structure, i64 row, int rows, i64 column, int columns) {
  if (structure == kGeneral) return 1;
  const int below = row >= column + columns ? 1 : row + rows <= column ? -1 : 0;
  return structure & kLower ? below : -below;
}

/// Moves runs of `kRows` that start in one row. Those that meet the diagonal move an element at a time.
template <int kRows>
struct TriangleMask {
  using Run = Vector<Out, kRows>;

  DEVICE Run load(const Out* from, i64 column) const {
    if (side_of_diagonal(structure, row, kRows, column, 1) > 0) return *reinterpret_cast<const Run*>(from);
    Run run{};
    for_each_stored(column, [&](int i, bool real) { run.at[i] = real ? real_part(from[i]) : from[i]; });
    return run;
  }

  DEVICE void store(Out* to, i64 column, const Run& run) const {
    if (side_of_diagonal(structure, row, kRows, column, 1) > 0) return store_global(to, run);
    if (changes_nothing) return;
    for_each_stored(column, [&](int i, bool real) { to[i] = real ? real_part(run.at[i]) : run.at[i]; });
  }

  DEVICE void for_each_stored(i64 column, auto visit) const {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const int side = side_of_diagonal(structure, row + i, 1, column, 1);
      if (side >= 0) visit(i, side == 0 && structure & kHermitian);
    }
  }

  int structure;
  i64 row;
  /// D is C, and keeps its values. BLAS then leaves even the imaginary parts of a Hermitian diagonal.
  bool changes_nothing;
};
