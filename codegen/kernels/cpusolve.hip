// The host's triangular solve. A block copies a strip of right-hand sides so that they lie across its
// vectors, and solves a few rows at a time in registers.
#include "codegen/kernels/solve/system.h"

constexpr int kVectors = STRIP / kLanes;
constexpr int kRows = 4;

/// One row of the strip, with real and imaginary parts apart.
struct Row {
  Lanes parts[kParts][kVectors];

  DEVICE Real* part(int which) { return reinterpret_cast<Real*>(parts[which]); }
  DEVICE In get(int column) { return make_number(part(0)[column], part(kParts - 1)[column]); }
  DEVICE void set(int column, In value) {
    for (int p = 0; p < kParts; ++p) part(p)[column] = bit_cast<Vector<Real, kParts>>(value).at[p];
  }

  DEVICE void add(In factor, const Row& other) {
    const auto f = bit_cast<Vector<Real, kParts>>(factor);
    for (int v = 0; v < kVectors; ++v) {
      for (int p = 0; p < kParts; ++p) parts[p][v] += f.at[0] * other.parts[p][v];
      if constexpr (kComplex) {
        parts[0][v] -= f.at[kParts - 1] * other.parts[kParts - 1][v];
        parts[kParts - 1][v] += f.at[kParts - 1] * other.parts[0][v];
      }
    }
  }
};

template <int kCount>
DEVICE void solve_rows(const System& system, int first, Row* x) {
  const auto l = [&](int i, int k) { return conjugate_if(system.conjugated, system.l(first + i, k)); };
  Row rows[kCount];
#pragma GCC unroll 4
  for (int i = 0; i < kCount; ++i) rows[i] = x[first + i];
  for (int k = 0; k < first; ++k) {
#pragma GCC unroll 4
    for (int i = 0; i < kCount; ++i) rows[i].add(-l(i, k), x[k]);
  }
#pragma GCC unroll 4
  for (int i = 0; i < kCount; ++i) {
    for (int k = first; k < first + i; ++k) rows[i].add(-l(i, k), x[k]);
    Row solved{};
    solved.add(system.unit ? make_number(1) : reciprocal(l(i, first + i)), rows[i]);
    x[first + i] = solved;
  }
}

DEVICE void for_each_cell(const System& system, auto visit) {
  for (int row = 0; row < system.order; ++row) {
    for (int column = 0; column < system.columns; ++column) visit(row, column);
  }
}

HOST_KERNEL(const KernelArgs* args, unsigned block, char* scratch) {
  const System system = system_of(*args, args->first_block + block);
  if (is_zero(system.alpha)) return for_each_cell(system, [&](int i, int j) { system.x(i, j) = In{}; });

  Row* x = reinterpret_cast<Row*>(scratch);
  for (int i = 0; system.columns < STRIP && i < system.order; ++i) x[i] = {};
  for_each_cell(system, [&](int i, int j) { x[i].set(j, system.alpha * system.x(i, j)); });
  int row = 0;
  for (; row + kRows <= system.order; row += kRows) solve_rows<kRows>(system, row, x);
  for (; row < system.order; ++row) solve_rows<1>(system, row, x);
  for_each_cell(system, [&](int i, int j) { system.x(i, j) = x[i].get(j); });
}
