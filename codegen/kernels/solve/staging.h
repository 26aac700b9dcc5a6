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

struct Cell {
  int row, column;
};

/// Numbers the cells of a matrix, panel by panel, so that neighbouring threads touch neighbouring memory.
template <int kColumns, class T>
DEVICE Cell cell_of(const Strided<T>& matrix, u32 index) {
  if (matrix.row_step != 1 && matrix.row_step != -1) return {int(index / kColumns), int(index % kColumns)};
  return {int(index / (kPanel * kColumns) * kPanel + index % kPanel), int(index / kPanel % kColumns)};
}

/// The block calls `store(cell, load(cell))` for whole panels of kColumns, with many loads in flight.
template <int kColumns, class T, class Load, class Store>
DEVICE void copy_cells(const System& system, const Strided<T>& matrix, Load load, Store store) {
  constexpr int kInFlight = sizeof(In) > 8 ? 6 : 12;
  const int cells = panels_of(system) * kPanel * kColumns;
#pragma unroll 1
  for (int first = thread_index(); first < cells; first += kInFlight * THREADS) {
    In values[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const Cell cell = cell_of<kColumns>(matrix, first + i * THREADS);
      values[i] = cell.row < system.order ? load(cell) : In{};
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i * THREADS < cells) store(cell_of<kColumns>(matrix, first + i * THREADS), values[i]);
    }
  }
}

DEVICE void load_corners(const System& system, Staged& staged) {
  copy_cells<kPanel>(
      system, system.l,
      [&](Cell cell) {
        const int below = cell.row % kPanel - cell.column;
        return below >= int{system.unit} ? system.l(cell.row, cell.row - below) : make_number(1);
      },
      [&](Cell cell, In value) {
        if (cell.row % kPanel < cell.column) return;
        staged.corners[cell.row / kPanel](cell.row % kPanel, cell.column) =
            conjugate_if(system.conjugated, value);
      });
}

DEVICE void invert_diagonal(const System& system, Staged& staged) {
  for (int row = thread_index(); row < system.order; row += THREADS) {
    In& diagonal = staged.corners[row / kPanel](row % kPanel, row % kPanel);
    diagonal = reciprocal(diagonal);
  }
}

DEVICE void load_strip(const System& system, Staged& staged) {
  copy_cells<STRIP>(
      system, system.x,
      [&](Cell cell) { return cell.column < system.columns ? system.x(cell.row, cell.column) : In{}; },
      [&](Cell cell, In value) { staged.x[cell.row][cell.column] = system.alpha * value; });
}

template <class ValueOf>
DEVICE void store_strip(const System& system, ValueOf value_of) {
  copy_cells<STRIP>(system, system.x, value_of, [&](Cell cell, In value) {
    if (cell.row < system.order && cell.column < system.columns) system.x(cell.row, cell.column) = value;
  });
}

/// All strips read L in step, and would wait for memory together. So each first fetches a share of it.
DEVICE void prefetch_triangle(const System& system, u32 strip, u32 strips) {
#if TARGET_SM
  const u32 panels = panels_of(system);
  const bool by_columns = system.l.row_step == 1 || system.l.row_step == -1;
  for (i64 line = i64{strip} * THREADS + thread_index(); line < system.order * panels;
       line += i64{strips} * THREADS) {
    const int across = u32(line) / panels, along = u32(line) % panels * kPanel;
    const Cell cell = by_columns ? Cell{along, across} : Cell{across, along};
    if (cell.column < cell.row) prefetch_to_cache(&system.l(cell.row, cell.column));
  }
#endif
}
