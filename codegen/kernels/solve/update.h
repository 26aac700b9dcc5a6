// The step of a solve's updates: a wave adds the product of 16 x kDepth values of L and kDepth x kColumns
// values of X to its sums. A lane's values of L and of X all have the same k, and those of X are neighbours.
#pragma once

#include "codegen/kernels/mma/amd_atoms.h"
#include "codegen/kernels/mma/nvidia_atoms.h"

#if MATRIX_UNITS
struct Update {
  using Unit = Atom<In>;
  static constexpr int kColumns = Unit::kLines, kDepth = Unit::kShares;
  static constexpr int kFromL = 16 / Unit::kLines, kFromX = 1, kSums = kFromL * Unit::kSums;

  DEVICE static int k(u32 lane) { return Unit::share_of(lane); }
  DEVICE static int l_row(u32 lane, int i) { return i * Unit::kLines + Unit::line_of(lane); }
  DEVICE static int x_column(u32 lane) { return Unit::line_of(lane); }
  DEVICE static int sum_row(u32 lane, int i) {
    return i / Unit::kSums * Unit::kLines + Unit::sum_row(lane, i % Unit::kSums);
  }
  DEVICE static int sum_column(u32 lane, int i) { return Unit::sum_column(lane, i % Unit::kSums); }

  DEVICE static void add(Vector<In, kSums>& sums, const Vector<In, kFromL>& l, const Vector<In, kFromX>& x) {
    constexpr int kStacks = kFromL / Unit::kStackA;
    auto parts = bit_cast<Vector<Vector<In, kSums / kStacks>, kStacks>>(sums);
    const auto lines = bit_cast<Vector<Vector<In, 1>[Unit::kStackA], kStacks>>(l);
#pragma unroll
    for (int i = 0; i < kStacks; ++i) Unit::multiply(parts.at[i], lines.at[i], x);
    sums = bit_cast<Vector<In, kSums>>(parts);
  }
};
#else
struct Update {
  static constexpr int kColumns = 8, kDepth = 1, kFromL = 1, kFromX = 16 * kColumns / WAVE_SIZE,
                       kSums = kFromX;

  DEVICE static int k(u32) { return 0; }
  DEVICE static int l_row(u32 lane, int) { return lane % 16; }
  DEVICE static int x_column(u32 lane) { return lane / 16 * kFromX; }
  DEVICE static int sum_row(u32 lane, int) { return lane % 16; }
  DEVICE static int sum_column(u32 lane, int i) { return x_column(lane) + i; }

  DEVICE static void add(Vector<In, kSums>& sums, const Vector<In, kFromL>& l, const Vector<In, kFromX>& x) {
#pragma unroll
    for (int i = 0; i < kSums; ++i) sums.at[i] = multiply_add(l.at[0], x.at[i], sums.at[i]);
  }
};
#endif
