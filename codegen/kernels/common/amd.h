// The builtins of AMD GPUs, one thin wrapper each. Those of the matrix units make d += a b across a wave,
// with a lane's elements in register order. With GEMMSMITH_EMULATED, the tests' emulator stands in for this
// file.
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

/// A template, so that it gives way where hipRTC insists on HIP's header.
DEVICE void atomicAdd(auto* total, u64 more) { __atomic_fetch_add(total, more, __ATOMIC_RELAXED); }

/// Has the values computed before any later memory access starts.
template <class Values>
DEVICE void finish_computing(Values& values) {
  Vector<u32, sizeof(Values) / 4> words;
  __builtin_memcpy(&words, &values, sizeof values);
#pragma unroll
  for (u32& word : words.at) asm volatile("" : "+v"(word)::"memory");
  __builtin_memcpy(&values, &words, sizeof values);
}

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

// The rest is for the cdna family. It moves 16-bit values only as whole dwords, or the compiler would take
// them apart and put them together again.
using Words2 = Native<u32, 2>;
using Words4 = Native<u32, 4>;

/// At least `waves` are to share the 512 registers of a SIMD.
#define CDNA_KERNEL(threads, waves)                                                \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads), \
                            amdgpu_waves_per_eu(waves))) void KERNEL_NAME

/// Puts a value that all lanes share in a scalar register.
DEVICE u32 uniform(u32 value) { return __builtin_amdgcn_readfirstlane(value); }
/// Hides where a value came from. The compiler then keeps it in its register, and does not compute it again
/// in every turn of a loop.
DEVICE auto kept(auto value) {
  asm volatile("" : "+v"(value));
  return value;
}
/// The compiler moves no instruction across this.
DEVICE void pin() { __builtin_amdgcn_sched_barrier(0); }
/// s_waitcnt lgkmcnt(0)
DEVICE void await_lds() { __builtin_amdgcn_s_waitcnt(0xC07F); }

#if __has_builtin(__builtin_amdgcn_ballot_w64)  // Compilers that lack it know no GPU with `split` math.
DEVICE bool any_lane(bool holds) { return __builtin_amdgcn_ballot_w64(holds) != 0; }
#endif

/// The largest or the smallest among 32 neighbouring lanes, which must all call.
template <bool kLargest>
DEVICE u32 extreme_of_32_lanes(u32 value) {
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const u32 other = __builtin_amdgcn_ds_bpermute((thread_index() ^ distance) * 4, value);
    value = kLargest ? most(value, other) : least(value, other);
  }
  return value;
}

/// The low halves of two dwords, or the high ones, as one dword.
template <int kHalf>
DEVICE u32 pair_halves(u32 first, u32 second) {
  return __builtin_amdgcn_perm(second, first, kHalf == 0 ? 0x05040100 : 0x07060302);
}

/// The compiler learns where shared memory starts too late to fold that into a `kept` address.
DEVICE u32 lds_start() {
  return reinterpret_cast<u64>((__attribute__((address_space(3))) char*)shared_memory());
}
template <class T>
DEVICE T& in_lds(u32 address) {
  return *(T*)reinterpret_cast<__attribute__((address_space(3))) T*>(address);
}

struct BufferRange {
  const void* first;
  u32 bytes;
};

// Releases of ROCm before 6.4 have no builtin for it.
__attribute__((device)) Words4 raw_buffer_load(Words4 descriptor, u32 offset, u32 scalar_offset,
                                               u32 cache_policy) __asm("llvm.amdgcn.raw.buffer.load.v4i32");

__attribute__((device)) float raw_buffer_load_float(
    Words4 descriptor, u32 offset, u32 scalar_offset,
    u32 cache_policy) __asm("llvm.amdgcn.raw.buffer.load.f32");

DEVICE Words4 descriptor_of(const BufferRange& range) {
  constexpr u32 kDwordFormat = 0x20000;
  const u64 base = reinterpret_cast<u64>(range.first);
  return Words4{static_cast<u32>(base), static_cast<u32>(base >> 32), range.bytes, kDwordFormat};
}

/// Dwords beyond the range read as zero.
DEVICE Words4 load_from_buffer(const BufferRange& range, u32 offset) {
  return raw_buffer_load(descriptor_of(range), offset, 0, 0);
}
DEVICE float load_float_from_buffer(const BufferRange& range, u32 offset) {
  return raw_buffer_load_float(descriptor_of(range), offset, 0, 0);
}
#endif
#endif
