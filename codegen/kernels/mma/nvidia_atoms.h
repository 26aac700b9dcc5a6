// Atoms for mma.sync. Four neighbouring lanes share a line, and each holds a quarter of its K values.
#pragma once

#include "codegen/kernels/common/nvidia.h"
#include "codegen/kernels/common/numbers.h"

#if TARGET_SM >= 80
template <int kLinesOfA, int kValueCount>
struct WarpAtom {
  static constexpr int kLines = 8, kShares = 4;
  static constexpr int kStackA = kLinesOfA, kValues = kValueCount, kRun = kValueCount, kSums = 2;
  static constexpr bool kSplits = false;
  static constexpr int kDepthPadBytes = kRun * sizeof(In) < 16 ? 32 : 64;
  static DEVICE constexpr int line_pad_bytes(int) { return 32; }

  static DEVICE int line_of(u32 lane) { return lane / 4; }
  static DEVICE int share_of(u32 lane) { return lane % 4; }
  static DEVICE int sum_row(u32 lane, int) { return lane / 4; }
  static DEVICE int sum_column(u32 lane, int sum) { return lane % 4 * 2 + sum; }
};

template <class Half>
struct Atom : WarpAtom<2, 4> {
  static DEVICE void multiply(Vector<float, 4>& sums, const Vector<Half, 4> (&a)[2], const Vector<Half, 4>& b) {
    const auto upper = bit_cast<Vector<u32, 2>>(a[0]), lower = bit_cast<Vector<u32, 2>>(a[1]);
    const Vector<u32, 4> pairs{{upper.at[0], lower.at[0], upper.at[1], lower.at[1]}};
    if constexpr (kSame<Half, f16>) {
      mma_m16n8k16_f16(sums, pairs, bit_cast<Vector<u32, 2>>(b));
    } else {
      mma_m16n8k16_bf16(sums, pairs, bit_cast<Vector<u32, 2>>(b));
    }
  }
};

#if TARGET_SM >= 90
template <>
struct Atom<double> : WarpAtom<2, 1> {
  static DEVICE void multiply(Vector<double, 4>& sums, const Vector<double, 1> (&a)[2], const Vector<double, 1>& b) {
    mma_m16n8k4_f64(sums, {{a[0].at[0], a[1].at[0]}}, b.at[0]);
  }
};
#else
template <>
struct Atom<double> : WarpAtom<1, 1> {
  static DEVICE void multiply(Vector<double, 2>& sums, const Vector<double, 1> (&a)[1], const Vector<double, 1>& b) {
    mma_m8n8k4_f64(sums, a[0].at[0], b.at[0]);
  }
};
#endif

/// FP32 from two TF32 pieces. Inputs are lifted by 2^23, so that even a denormal's low piece is a normal
/// number. Inf, NaN and whatever the lift overflows leave a sum that is not finite.
template <>
struct Atom<float> : WarpAtom<2, 2> {
  static constexpr bool kSplits = true;
  static constexpr float kLift = 0x1p23F;
  static constexpr float kUnlift = 1 / (kLift * kLift);

  /// Repeated splits of one value are the compiler's to merge.
template <int kProducts>
  static DEVICE void multiply(Vector<float, 4>& sums, const Vector<float, 2> (&a)[2], const Vector<float, 2>& b) {
    const Pieces a0 = split(a[0].at[0]), a1 = split(a[1].at[0]), a2 = split(a[0].at[1]), a3 = split(a[1].at[1]);
    const Pieces b0 = split(b.at[0]), b1 = split(b.at[1]);
    const Vector<u32, 4> a_high{{bits(a0.high), bits(a1.high), bits(a2.high), bits(a3.high)}};
    const Vector<u32, 2> b_high{{bits(b0.high), bits(b1.high)}};
    if constexpr (kProducts == 3) {
      mma_m16n8k8_tf32(sums, {{bits(a0.low), bits(a1.low), bits(a2.low), bits(a3.low)}}, b_high);
      mma_m16n8k8_tf32(sums, a_high, {{bits(b0.low), bits(b1.low)}});
    } else {
      // Both corrections in one instruction, at BF16's precision.
      const auto pair = [](Pieces x) { return pack_bf16(x.low, x.high); };
      mma_m16n8k16_bf16(sums, {{pair(a0), pair(a1), pair(a2), pair(a3)}},
                        {{pack_bf16(b0.high, b0.low), pack_bf16(b1.high, b1.low)}});
    }
    mma_m16n8k8_tf32(sums, a_high, b_high);
  }

 private:
  struct Pieces {
    float high, low;
  };

  static DEVICE u32 bits(float value) { return bit_cast<u32>(value); }

  /// Veltkamp's splitting: the product with 2^13 + 1 rounds away all but 11 bits, and the rest is exact.
  static DEVICE Pieces split(float value) {
    const float high = multiply_add(value, -8192 * kLift, value * (8193 * kLift));
    return {high, multiply_add(value, kLift, -high)};
  }
};
#endif
