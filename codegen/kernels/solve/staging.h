// What a solve keeps in shared memory, and how it gets there and back.
#pragma once

#include "codegen/kernels/common/nvidia.h"
#include "codegen/kernels/solve/system.h"

constexpr int kPanel = 16;  ///< Rows that one substitution solves.

/// The lower triangle of a panel's diagonal block, column after column. Its diagonal holds reciprocals.
struct alignas(16) Corner {
  In values[kPanel * (kPanel + 1) / 2];

  DEVICE In& operator()(int row, int column) { return values[column * (2 * kPanel - 1 - column) / 2 + row]; }
};

struct Staged {
  Corner corners[ORDER / kPanel];
  In x[ORDER][STRIP + 4];  ///< The padding spreads four rows over all banks.
};
static_assert(sizeof(Staged) == SHARED_BYTES);

DEVICE int panels_of(const System& system) { return (system.order + kPanel - 1) / kPanel; }

template <class T>
DEVICE bool runs_down(const Strided<T>& matrix) {
  return matrix.row_step == 1 || matrix.row_step == -1;
}

/// The block visits `columns` of at most kColumns, with neighbouring threads on neighbouring memory.
template <int kColumns>
DEVICE void for_each_cell(int rows, int columns, bool down, auto visit) {
  const u32 thread = thread_index();
  const int row_threads = down ? 32 : THREADS / kColumns, column_threads = down ? THREADS / 32 : kColumns;
  const int first_row = down ? thread % 32 : thread / kColumns;
  if (first_row >= row_threads) return;
#pragma unroll 1
  for (int column = down ? thread / 32 : thread % kColumns; column < columns; column += column_threads) {
#pragma unroll 4
    for (int row = first_row; row < rows; row += row_threads) visit(row, column);
  }
}

/// The value is there after `await_all_copies`. Cells past the ends stay undefined, and reach no others.
DEVICE void stage(In& shared, const In& global) {
#if TARGET_SM >= 80
#pragma unroll
  for (int part = 0; part < sizeof(In) / sizeof(Real); ++part) {
    copy_async<sizeof(Real)>(&shared, part * sizeof(Real), reinterpret_cast<const Real*>(&global) + part,
                             true);
  }
#else
  shared = global;
#endif
}

DEVICE void stage_corners(const System& system, Staged& staged) {
  for_each_cell<kPanel>(system.order, kPanel, runs_down(system.l), [&](u32 row, int column) {
    const int below = row % kPanel - column;
    if (below > 0) stage(staged.corners[row / kPanel](row % kPanel, column), system.l(row, row - below));
  });
  for (u32 row = thread_index(); row < system.order; row += THREADS) {
    staged.corners[row / kPanel](row % kPanel, row % kPanel) =
        system.unit ? make_number(1) : reciprocal(system.l(row, row));
  }
}

/// Calls `visit(row, column)` for the block's part of B.
DEVICE void for_each_in_strip(const System& system, auto visit) {
  for_each_cell<STRIP>(system.order, system.columns, runs_down(system.x), visit);
}

/// All strips read L in step, and would wait for memory together. So each first fetches a share of it.
DEVICE void prefetch_triangle(const System& system, u32 strip, u32 strips) {
#if TARGET_SM
  const u32 panels = panels_of(system);
#pragma unroll 1
  for (i64 line = i64{strip} * THREADS + thread_index(); line < system.order * panels;
       line += i64{strips} * THREADS) {
    const int across = u32(line) / panels, along = u32(line) % panels * kPanel;
    const int row = runs_down(system.l) ? along : across, column = across + along - row;
    if (column < row) prefetch_to_cache(&system.l(row, column));
  }
#endif
}
