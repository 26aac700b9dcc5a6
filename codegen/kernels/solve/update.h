// The step of a solve's updates: a wave adds the product of 16 x kDepth values of L and kDepth x kColumns
// values of X to its sums. A lane's values of L and of X all have the same k, and those of X are neighbours.
#pragma once

#include "codegen/kernels/common/amd.h"
#include "codegen/kernels/common/numbers.h"
#include "codegen/kernels/common/nvidia.h"

#if MATRIX_UNITS && TARGET_SM
struct Update {
  static constexpr int kColumns = 8, kDepth = 4, kFromL = 2, kFromX = 1, kSums = 4;

  DEVICE static int k(int lane) { return lane % 4; }
  DEVICE static int l_row(int lane, int i) { return lane / 4 + i * 8; }
  DEVICE static int x_column(int lane) { return lane / 4; }
  DEVICE static int sum_row(int lane, int i) { return lane / 4 + i / 2 * 8; }
  DEVICE static int sum_column(int lane, int i) { return lane % 4 * 2 + i % 2; }

  DEVICE static void add(Vector<In, kSums>& sums, const Vector<In, kFromL>& l, const Vector<In, kFromX>& x) {
#if TARGET_SM >= 90
    mma_m16n8k4_f64(sums, l, x.at[0]);
#else
    auto halves = bit_cast<Vector<Vector<In, 2>, 2> >(sums);
    mma_m8n8k4_f64(halves.at[0], l.at[0], x.at[0]);
    mma_m8n8k4_f64(halves.at[1], l.at[1], x.at[0]);
    sums = bit_cast<Vector<In, kSums> >(halves);
#endif
  }
};
#elif MATRIX_UNITS
struct Update {
  static constexpr int kColumns = 16, kDepth = 4, kFromL = 1, kFromX = 1, kSums = 4;

  DEVICE static int k(int lane) { return lane / 16; }
  DEVICE static int l_row(int lane, int) { return lane % 16; }
  DEVICE static int x_column(int lane) { return lane % 16; }
  DEVICE static int sum_row(int lane, int i) { return lane / 16 + i * 4; }
  DEVICE static int sum_column(int lane, int) { return lane % 16; }

  DEVICE static void add(Vector<In, kSums>& sums, const Vector<In, kFromL>& l, const Vector<In, kFromX>& x) {
    mfma_16x16(sums, l, x);
  }
};
#else
struct Update {
  static constexpr int kColumns = 8, kDepth = 1, kFromL = 1, kFromX = 16 * kColumns / WAVE_SIZE,
                       kSums = kFromX;

  DEVICE static int k(int) { return 0; }
  DEVICE static int l_row(int lane, int) { return lane % 16; }
  DEVICE static int x_column(int lane) { return lane / 16 * kFromX; }
  DEVICE static int sum_row(int lane, int) { return lane % 16; }
  DEVICE static int sum_column(int lane, int i) { return x_column(lane) + i; }

  DEVICE static void add(Vector<In, kSums>& sums, const Vector<In, kFromL>& l, const Vector<In, kFromX>& x) {
#pragma unroll
    for (int i = 0; i < kSums; ++i) sums.at[i] = multiply_add(l.at[0], x.at[i], sums.at[i]);
  }
};
#endif
