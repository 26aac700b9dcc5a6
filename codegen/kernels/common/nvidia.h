// The PTX instructions that several families use, one thin wrapper each. With GEMMSMITH_EMULATED, the
// tests' emulator stands in for this file.
#pragma once

#include "codegen/kernels/common/platform.h"

#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
DEVICE void prefetch_to_cache(const void* global) { asm volatile("prefetch.global.L2 [%0];" ::"l"(global)); }

/// A barrier that also tells whether any thread of the block passed true.
DEVICE bool any_in_block(bool value) { return __syncthreads_or(value) != 0; }
#endif

#if TARGET_SM >= 80 && !defined(GEMMSMITH_EMULATED)
/// Starts to copy 4, 8 or 16 aligned bytes to `offset` bytes after `shared`. Unless `wanted`, it reads
/// nothing and writes zeros.
template <int kBytes>
DEVICE void copy_async(void* shared, int offset, const void* global, bool wanted) {
  const u32 to = static_cast<u32>(__cvta_generic_to_shared(shared)) + offset;
  if constexpr (kBytes == 16) {
    asm volatile("{.reg .pred p; setp.eq.b32 p, %2, 0; cp.async.cg.shared.global.L2::128B [%0], [%1], 16, p;}"
                 :
                 : "r"(to), "l"(global), "r"(int{wanted}));
  } else {
    asm volatile("{.reg .pred p; setp.eq.b32 p, %2, 0; cp.async.ca.shared.global.L2::256B [%0], [%1], %3, p;}"
                 :
                 : "r"(to), "l"(global), "r"(int{wanted}), "n"(kBytes));
  }
}

/// Closes a group of this thread's copies.
DEVICE void commit_copies() { asm volatile("cp.async.commit_group;"); }

/// Waits until all but the thread's latest `kPending` groups have landed.
template <int kPending>
DEVICE void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

/// 16 aligned bytes if `wanted`, else zeros. What is read only `kOnce` stays out of the first-level cache.
template <bool kOnce>
DEVICE Vector<u32, 4> load_words_if(bool wanted, const void* global) {
  Vector<u32, 4> words{};
#define LOAD_WORDS(hints)                                                                                   \
  asm volatile("{.reg .pred p; setp.ne.b32 p, %5, 0; @p ld.global" hints ".v4.b32 {%0, %1, %2, %3}, [%4];}" \
               : "+r"(words.at[0]), "+r"(words.at[1]), "+r"(words.at[2]), "+r"(words.at[3])                 \
               : "l"(global), "r"(int{wanted}))
  if (kOnce) LOAD_WORDS(".L1::no_allocate.L2::128B");
  if (!kOnce) LOAD_WORDS("");
  return words;
}

/// Both rounded to nearest; `low` takes bits 0 to 15.
DEVICE u32 pack_bf16(float low, float high) {
  u32 pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

/// The bits of the nearest TF32 value. The matrix unit itself would truncate.
DEVICE u32 round_to_tf32(float value) {
  u32 bits;
#if TARGET_SM >= 90  // One instruction there, where the other takes several.
  asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
#else
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
#endif
  return bits;
}

// d += a b across a warp, with registers in PTX's order.
#define MMA_16X8(name, instruction)                                                            \
  DEVICE void name(Vector<float, 4>& d, const Vector<u32, 4>& a, const Vector<u32, 2>& b) {    \
    asm(instruction " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"         \
        : "+f"(d.at[0]), "+f"(d.at[1]), "+f"(d.at[2]), "+f"(d.at[3])                           \
        : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b.at[0]), "r"(b.at[1])); \
  }
MMA_16X8(mma_m16n8k16_f16, "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32")
MMA_16X8(mma_m16n8k16_bf16, "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32")
MMA_16X8(mma_m16n8k8_tf32, "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32")

DEVICE void mma_m8n8k4_f64(Vector<double, 2>& d, double a, double b) {
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(d.at[0]), "+d"(d.at[1])
      : "d"(a), "d"(b));
}
#elif !defined(GEMMSMITH_EMULATED)
// Older GPUs and AMD's have no asynchronous copies to wait for. Their code names `copy_async`, but never
// calls it.
template <int kBytes>
DEVICE void copy_async(void* shared, int offset, const void* global, bool wanted);
DEVICE void commit_copies() {}
template <int kPending>
DEVICE void await_copies() {}
#endif

DEVICE void await_all_copies() {
  commit_copies();
  await_copies<0>();
}

#if TARGET_SM >= 90 && !defined(GEMMSMITH_EMULATED)
/// Adds the products of four pairs of unsigned bytes. NVRTC 12.0 lacks the intrinsic.
DEVICE u32 dp4a(u32 a, u32 b, u32 sum) {
  asm volatile("dp4a.u32.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(b), "r"(sum));
  return sum;
}

DEVICE void mma_m16n8k4_f64(Vector<double, 4>& d, const Vector<double, 2>& a, double b) {
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(d.at[0]), "+d"(d.at[1]), "+d"(d.at[2]), "+d"(d.at[3])
      : "d"(a.at[0]), "d"(a.at[1]), "d"(b));
}

DEVICE void mma_m16n8k8_f64(Vector<double, 4>& d, const Vector<double, 4>& a, const Vector<double, 2>& b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, "
      "%1, %2, %3};"
      : "+d"(d.at[0]), "+d"(d.at[1]), "+d"(d.at[2]), "+d"(d.at[3])
      : "d"(a.at[0]), "d"(a.at[1]), "d"(a.at[2]), "d"(a.at[3]), "d"(b.at[0]), "d"(b.at[1]));
}

/// A barrier for all threads of the cluster, which also publishes their writes to shared memory.
DEVICE void sync_cluster() {
#if __CUDACC_VER_MAJOR__ >= 13
  asm volatile("fence.release.sync_restrict::shared::cta.cluster; barrier.cluster.arrive.relaxed;" ::
                   : "memory");
#else
  asm volatile("barrier.cluster.arrive;" ::: "memory");  // Waits for global memory too.
#endif
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

/// The same barrier, but for the publishing.
DEVICE void meet_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

/// The same place in the shared memory of the cluster's block `rank`.
DEVICE const void* shared_of_block(const void* shared, int rank) {
  const void* remote;
  asm("mapa.u64 %0, %1, %2;" : "=l"(remote) : "l"(shared), "r"(rank));
  return remote;
}
#endif
