// The thin layer between kernel text and its compiler. The generator defines TARGET_SM (such as 90),
// TARGET_GFX (such as 0x942) or TARGET_CPU (the bytes of a vector register), and WAVE_SIZE.
// With GEMMSMITH_EMULATED, the tests' emulator stands in for it.
#pragma once

#include "solutiondb/kernel_args.h"

using namespace gemmsmith;
using i64 = long long;
using u64 = unsigned long long;
using u32 = unsigned;
using u16 = unsigned short;

#if TARGET_CPU
#define DEVICE __attribute__((always_inline)) inline
/// Takes (const KernelArgs* args, unsigned block, char* scratch), and is called once for each block.
#define HOST_KERNEL extern "C" __attribute__((visibility("default"))) void KERNEL_NAME
#if defined(__aarch64__)
#define _Float16 __fp16
#endif
#elif !defined(GEMMSMITH_EMULATED)
#if TARGET_SM
#define DEVICE __device__ __forceinline__
#define ARGUMENT const __grid_constant__
/// `blocks` resident on a unit cap the registers of each thread.
#define KERNEL(threads, blocks) extern "C" __global__ __launch_bounds__(threads, blocks) void KERNEL_NAME

DEVICE int thread_index() { return threadIdx.x; }
DEVICE u32 block_index() { return blockIdx.x; }
DEVICE void sync_wave() { __syncwarp(); }
DEVICE void sync_block() { __syncthreads(); }
DEVICE char* shared_memory() {
  extern __shared__ __align__(1024) char dynamic_shared[];
  return dynamic_shared;
}
#else
#define DEVICE __attribute__((device, always_inline)) inline
#define ARGUMENT const
/// With room for two waves, MFMA sums stay in ordinary registers. hipRTC 6.3 fails on some stores from the
/// others.
#define KERNEL(threads, blocks)                                              \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, threads), \
                            amdgpu_waves_per_eu(TARGET_GFX == 0x908 ? 1 : 2))) void KERNEL_NAME

DEVICE int thread_index() { return __builtin_amdgcn_workitem_id_x(); }
DEVICE u32 block_index() { return __builtin_amdgcn_workgroup_id_x(); }
DEVICE void sync_wave() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
DEVICE void sync_block() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
#ifdef __GFX9__
  __builtin_amdgcn_s_waitcnt(
      0xC07F);  // For LDS. Clang 22 may drop the fence's own wait at the head of a loop.
#endif
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
DEVICE char* shared_memory() {
  extern __attribute__((shared, aligned(16))) char dynamic_shared[];
  return dynamic_shared;
}
#endif
#endif

// Programmatic dependent launch (PDL): a kernel may start while the one before it, which may be the caller's,
// is still running (KernelInfo::dependent_launch).
#if TARGET_SM >= 90 && !defined(GEMMSMITH_EMULATED)
/// Call before the first access to global memory.
DEVICE void await_previous_kernel() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
DEVICE void release_next_kernel() { asm volatile("griddepcontrol.launch_dependents;"); }
#elif !defined(GEMMSMITH_EMULATED)
DEVICE void await_previous_kernel() {}
DEVICE void release_next_kernel() {}
#endif

template <class To, class From>
DEVICE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  union {
    From from;
    To to;
  } both{from};
  return both.to;
}

template <class T>
DEVICE constexpr T least(T a, T b) {
  return a < b ? a : b;
}
template <class T>
DEVICE constexpr T most(T a, T b) {
  return a < b ? b : a;
}

DEVICE constexpr int common_divisor(int a, int b) { return b == 0 ? a : common_divisor(b, a % b); }

/// N values that move in one instruction. The host needs no alignment for that.
template <class T, int N>
#if TARGET_CPU
struct Vector {
#else
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Vector {
#endif
  T at[N];
};

/// The vector whose element i is `value_at(i)`.
template <int N>
DEVICE auto vector_of(auto value_at) {
  Vector<decltype(value_at(0)), N> values;
#pragma unroll
  for (int i = 0; i < N; ++i) values.at[i] = value_at(i);
  return values;
}

template <class T, int N>
DEVICE void operator+=(Vector<T, N>& total, const Vector<T, N>& part) {
#pragma unroll
  for (int i = 0; i < N; ++i) total.at[i] = total.at[i] + part.at[i];
}

template <int N, class T>
DEVICE Vector<T, N> load_vector(const T* from) {
  return *reinterpret_cast<const Vector<T, N>*>(from);
}

template <int N, class T>
DEVICE void store_vector(T* to, const Vector<T, N>& values) {
  *reinterpret_cast<Vector<T, N>*>(to) = values;
}

/// One instruction, which NVIDIA's compiler would sometimes break up.
template <class T, int N>
DEVICE void store_global(T* to, const Vector<T, N>& values) {
#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
  if constexpr (sizeof(values) == 16) {
    const auto words = bit_cast<Vector<u32, 4>>(values);
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};"
                 :
                 : "l"(to), "r"(words.at[0]), "r"(words.at[1]), "r"(words.at[2]), "r"(words.at[3])
                 : "memory");
    return;
  }
#endif
  store_vector(to, values);
}
