// Atoms for mma.sync. Four neighbouring lanes share a line, and each holds a quarter of its K values.
#pragma once

#include "codegen/kernels/common/numbers.h"
#include "codegen/kernels/common/nvidia.h"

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
  static DEVICE void multiply(Vector<float, 4>& sums, const Vector<Half, 4> (&a)[2],
                              const Vector<Half, 4>& b) {
    const auto upper = bit_cast<Vector<u32, 2>>(a[0]), lower = bit_cast<Vector<u32, 2>>(a[1]);
    const Vector<u32, 4> pairs{{upper.at[0], lower.at[0], upper.at[1], lower.at[1]}};
    if constexpr (kSame<Half, f16>) {
      mma_m16n8k16_f16(sums, pairs, bit_cast<Vector<u32, 2>>(b));
    } else {
      mma_m16n8k16_bf16(sums, pairs, bit_cast<Vector<u32, 2>>(b));
    }
  }
};

#if TARGET_SM >= 90 && DEEP_F64
template <>
struct Atom<double> : WarpAtom<2, 2> {
  static DEVICE void multiply(Vector<double, 4>& sums, const Vector<double, 2> (&a)[2],
                              const Vector<double, 2>& b) {
    mma_m16n8k8_f64(sums, {{a[0].at[0], a[1].at[0], a[0].at[1], a[1].at[1]}}, b);
  }
};
#elif TARGET_SM >= 90
template <>
struct Atom<double> : WarpAtom<2, 1> {
  static DEVICE void multiply(Vector<double, 4>& sums, const Vector<double, 1> (&a)[2],
                              const Vector<double, 1>& b) {
    mma_m16n8k4_f64(sums, {{a[0].at[0], a[1].at[0]}}, b.at[0]);
  }
};
#else
template <>
struct Atom<double> : WarpAtom<1, 1> {
  static DEVICE void multiply(Vector<double, 2>& sums, const Vector<double, 1> (&a)[1],
                              const Vector<double, 1>& b) {
    mma_m8n8k4_f64(sums, a[0].at[0], b.at[0]);
  }
};
#endif

#if RELAXED
/// One TF32 product. A value that rounds to Inf, or to a zero that meets Inf, is left to the guard.
template <>
struct Atom<float> : WarpAtom<2, 2> {
  using Values = Vector<float, 2>;

  static DEVICE void multiply(Vector<float, 4>& sums, const Values (&a)[2], const Values& b) {
    mma_m16n8k8_tf32(sums,
                     {{round_to_tf32(a[0].at[0]), round_to_tf32(a[1].at[0]), round_to_tf32(a[0].at[1]),
                       round_to_tf32(a[1].at[1])}},
                     {{round_to_tf32(b.at[0]), round_to_tf32(b.at[1])}});
  }
};
#else
/// FP32 from two TF32 pieces. Inputs are lifted by 2^23, so that even a denormal's low piece is a normal
/// number. Inf, NaN and whatever the lift overflows leave a sum that is not finite.
template <>
struct Atom<float> : WarpAtom<2, 2> {
  using Values = Vector<float, 2>;
  static constexpr bool kSplits = true;
  static constexpr float kLift = 0x1p23F;
  static constexpr float kUnlift = 1 / (kLift * kLift);

  /// Low times high, high times low, high times high. Repeated splits of a value are the compiler's to merge.
  static DEVICE void multiply(Vector<float, 4>& sums, const Values (&a)[2], const Values& b) {
    mma_m16n8k8_tf32(sums, pieces(a, low), pieces(b, high));
    mma_m16n8k8_tf32(sums, pieces(a, high), pieces(b, low));
    mma_m16n8k8_tf32(sums, pieces(a, high), pieces(b, high));
  }

  /// Takes both small products in one BF16 instruction. That errs by up to 100 units of 2^-24 of a term, and
  /// 7e-7 norm-wise: within what split FP32 promises once K is long, if no slice adds much error of its own.
  static DEVICE void multiply_coarsely(Vector<float, 4>& sums, const Values (&a)[2], const Values& b) {
    mma_m16n8k16_bf16(sums, pieces(a, low_and_high), pieces(b, high_and_low));
    mma_m16n8k8_tf32(sums, pieces(a, high), pieces(b, high));
  }
  static DEVICE bool may_be_coarse(const KernelArgs& args) {
    return args.k >= (kComplex ? 256 : 128) && args.slice_k <= 8192;
  }

 private:
  /// Veltkamp's splitting: the product with 2^13 + 1 rounds away all but 11 bits, and the rest is exact.
  static DEVICE float high_part(float x) { return multiply_add(x, -8192 * kLift, x * (8193 * kLift)); }
  static DEVICE float low_part(float x) { return multiply_add(x, kLift, -high_part(x)); }

  static DEVICE u32 high(float x) { return bit_cast<u32>(high_part(x)); }
  static DEVICE u32 low(float x) { return bit_cast<u32>(low_part(x)); }
  static DEVICE u32 low_and_high(float x) { return pack_bf16(low_part(x), high_part(x)); }
  static DEVICE u32 high_and_low(float x) { return pack_bf16(high_part(x), low_part(x)); }

  static DEVICE Vector<u32, 4> pieces(const Values (&a)[2], u32 piece(float)) {
    return {{piece(a[0].at[0]), piece(a[1].at[0]), piece(a[0].at[1]), piece(a[1].at[1])}};
  }
  static DEVICE Vector<u32, 2> pieces(const Values& b, u32 piece(float)) {
    return {{piece(b.at[0]), piece(b.at[1])}};
  }
};
#endif
#endif
