// The matrix builtins of AMD GPUs, one thin wrapper each: d += a b across a wave, with a lane's elements in
// register order. With GEMMSMITH_EMULATED, the tests' emulator stands in for this file.
#pragma once

#include "codegen/kernels/common/numbers.h"

#if TARGET_GFX && !defined(GEMMSMITH_EMULATED)
template <class T, int N>
using Native = T __attribute__((ext_vector_type(N)));

#define MATRIX_BUILTIN(name, Sum, kSums, Element, NativeElement, kValues, builtin, ...)               \
  DEVICE void name(Vector<Sum, kSums>& d, const Vector<Element, kValues>& a,                          \
                   const Vector<Element, kValues>& b) {                                               \
    using Operand = NativeElement;                                                                    \
    d = bit_cast<Vector<Sum, kSums>>(__builtin_amdgcn_##builtin(                                      \
        bit_cast<Operand>(a), bit_cast<Operand>(b), bit_cast<Native<Sum, kSums>>(d), ##__VA_ARGS__)); \
  }

using Halves4 = Native<_Float16, 4>;
using Halves8 = Native<_Float16, 8>;
using Halves16 = Native<_Float16, 16>;
using Shorts4 = Native<short, 4>;
using Shorts8 = Native<short, 8>;
using Shorts16 = Native<short, 16>;

#if TARGET_GFX >= 0x1200
MATRIX_BUILTIN(wmma_16x16x16, float, 8, f16, Halves8, 8, wmma_f32_16x16x16_f16_w32_gfx12)
MATRIX_BUILTIN(wmma_16x16x16, float, 8, bf16, Shorts8, 8, wmma_f32_16x16x16_bf16_w32_gfx12)
#elif TARGET_GFX >= 0x1100
MATRIX_BUILTIN(wmma_16x16x16, float, 8, f16, Halves16, 16, wmma_f32_16x16x16_f16_w32)
MATRIX_BUILTIN(wmma_16x16x16, float, 8, bf16, Shorts16, 16, wmma_f32_16x16x16_bf16_w32)
#elif TARGET_GFX >= 0x908 && TARGET_GFX < 0x1000
MATRIX_BUILTIN(mfma_16x16, float, 4, float, float, 1, mfma_f32_16x16x4f32, 0, 0, 0)
MATRIX_BUILTIN(mfma_16x16, float, 4, f16, Halves4, 4, mfma_f32_16x16x16f16, 0, 0, 0)
#if TARGET_GFX == 0x908
using Shorts2 = Native<short, 2>;
MATRIX_BUILTIN(mfma_16x16, float, 4, bf16, Shorts2, 2, mfma_f32_16x16x8bf16, 0, 0, 0)
#else
MATRIX_BUILTIN(mfma_16x16, float, 4, bf16, Shorts4, 4, mfma_f32_16x16x16bf16_1k, 0, 0, 0)
MATRIX_BUILTIN(mfma_16x16, double, 4, double, double, 1, mfma_f64_16x16x4f64, 0, 0, 0)
#endif
#if TARGET_GFX == 0x950
using Brains8 = Native<__bf16, 8>;
MATRIX_BUILTIN(mfma_16x16, float, 4, f16, Halves8, 8, mfma_f32_16x16x32_f16, 0, 0, 0)
MATRIX_BUILTIN(mfma_16x16, float, 4, bf16, Brains8, 8, mfma_f32_16x16x32_bf16, 0, 0, 0)
#endif
#endif
#endif
