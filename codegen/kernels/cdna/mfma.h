// The 16 x 16 MFMA for each type and GPU. A lane holds its operands as vectors of 16 bytes, which may take
// several MFMAs. A and B deal out K alike, so the order of K within them does not matter.
#pragma once

#include "codegen/kernels/common/amd.h"

/// What the stage holds of A and, but for FP8's two formats, of B.
using Element = Either<PIECES, f16, In>;
/// A high and a low one. TF32 needs only the first.
constexpr bool kTwoPieces = PIECES && !RELAXED;
using MfmaSums = Native<Acc, 4>;

/// gfx942's MFMAs for TF32, which ignore the last 13 bits of each FP32 factor.
constexpr bool kXf32 = RELAXED && !PIECES;
constexpr bool kFp8 = sizeof(In) == 1 && !kSame<In, i8>;
/// The fastest FP8 MFMA of gfx950 takes two vectors at once.
constexpr bool kTakesTwoVectors = kFp8 && TARGET_GFX == 0x950;

constexpr int kMfmasPerVector = kXf32 || kFp8 || sizeof(Element) == 8  ? 2
                                : sizeof(Element) == 4                 ? 4
                                : TARGET_GFX == 0x950                  ? 1
                                : kSame<In, i8> && TARGET_GFX == 0x90a ? 4
                                                                       : 2;

/// gfx942 reads both FP8 formats as FNUZ, and gfx950 as OCP. Their instructions call E5M2 "bf8".
template <class T>
constexpr bool kIsE5m2 = kSame<T, f8e5m2> || kSame<T, f8e5m2fnuz>;

/// One of a vector's MFMAs.
template <int kPart, class T = Element>
DEVICE void mfma_part(auto& d, Words4 a, Words4 b) {
#define MFMA_PART(builtin, Operand, part)                                  \
  d = __builtin_amdgcn_mfma_##builtin(__builtin_bit_cast(Operand, a part), \
                                      __builtin_bit_cast(Operand, b part), d, 0, 0, 0)
  if constexpr (kPart > 0) {
    mfma_part<kPart - 1>(d, kMfmasPerVector == 4 ? a.yzwx : a.zwxy, kMfmasPerVector == 4 ? b.yzwx : b.zwxy);
  } else if constexpr (kSame<T, float> && !kXf32) {
    MFMA_PART(f32_16x16x4f32, float, .x + 0);
  } else if constexpr (kSame<T, double>) {
    MFMA_PART(f64_16x16x4f64, double, .xy + 0);
#if TARGET_GFX == 0x950
  } else if constexpr (kSame<T, f16>) {
    MFMA_PART(f32_16x16x32_f16, Halves8, );
  } else if constexpr (kSame<T, bf16>) {
    MFMA_PART(f32_16x16x32_bf16, Brains8, );
  } else {
    using Ints4 = Native<int, 4>;
    MFMA_PART(i32_16x16x64_i8, Ints4, );
#else
  } else if constexpr (kSame<T, f16>) {
    MFMA_PART(f32_16x16x16f16, Halves4, .xy + 0);
  } else if constexpr (kSame<T, bf16>) {
    MFMA_PART(f32_16x16x16bf16_1k, Shorts4, .xy + 0);
#endif
#if TARGET_GFX == 0x90a
  }
  else {
    MFMA_PART(i32_16x16x16i8, int, .x + 0);
#elif TARGET_GFX != 0x950
  } else if constexpr (kSame<T, float>) {
    using Floats2 = Native<float, 2>;
    MFMA_PART(f32_16x16x8_xf32, Floats2, .xy + 0);
  } else if constexpr (kSame<T, i8>) {
    MFMA_PART(i32_16x16x32_i8, long, .xy + 0);
  } else if constexpr (kIsE5m2<T> && kIsE5m2<InB>) {
    MFMA_PART(f32_16x16x32_bf8_bf8, long, .xy + 0);
  } else if constexpr (kIsE5m2<T>) {
    MFMA_PART(f32_16x16x32_bf8_fp8, long, .xy + 0);
  } else if constexpr (kIsE5m2<InB>) {
    MFMA_PART(f32_16x16x32_fp8_bf8, long, .xy + 0);
  } else {
    MFMA_PART(f32_16x16x32_fp8_fp8, long, .xy + 0);
#endif
  }
}

/// One of the four parts of two vectors of FP8. On gfx950 the first does it all.
template <int kPart>
DEVICE void mfma_quarter(auto& d, Words4 a0, Words4 a1, Words4 b0, Words4 b1) {
#if TARGET_GFX == 0x950
  const auto joined = [](Words4 first, Words4 second) {
    return __builtin_bit_cast(Native<int, 8>, __builtin_shufflevector(first, second, 0, 1, 2, 3, 4, 5, 6, 7));
  };
  // With constant zeros for scales, the compiler takes the instruction that has none.
  if constexpr (kPart == 0)
    d = __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(joined(a0, a1), joined(b0, b1), d, kIsE5m2<In>,
                                                         kIsE5m2<InB>, 0, 0, 0, 0);
#else
  mfma_part<kPart % 2>(d, kPart < 2 ? a0 : a1, kPart < 2 ? b0 : b1);
#endif
}

/// Adds half of TF32's last place, so that dropping bits rounds to nearest. That alone would turn some NaNs
/// into zeros. So Inf and NaN both become a quiet NaN, and the guard redoes their sums.
DEVICE u32 ready_for_xf32(u32 bits) {
  return bit_cast<u32>(kept(multiply_add(bit_cast<float>(bits), 0.0F, bit_cast<float>(bits + 0x1000))));
}
