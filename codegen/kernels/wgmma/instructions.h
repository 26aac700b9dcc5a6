// Hopper's instructions, one function each. Shared memory is addressed by 32-bit offsets. With
// GEMMSMITH_EMULATED, the tests' emulator stands in for the functions.
#pragma once

#include "codegen/kernels/common/numbers.h"
#include "codegen/kernels/common/nvidia.h"

constexpr int kWarpgroup = 128;

/// A batch member's last two coordinates in a tensor map.
struct Member {
  int low, high;
};

struct BoxOrigin {
  int inner, outer;
  Member member;
};

/// 64 x TILE_N sums of a warpgroup. Element 4g + 2h + c of a thread lies in row 16 warp + 8h + lane / 4, and
/// column 8g + 2 (lane % 4) + c.
using Accumulator = Real[TILE_N / 2];

#ifndef GEMMSMITH_EMULATED
/// Unsigned, so that dividing it is a shift.
DEVICE u32 thread_id() { return threadIdx.x; }
DEVICE u32 grid_blocks() { return gridDim.x; }
DEVICE u32 shared_address(const void* pointer) { return static_cast<u32>(__cvta_generic_to_shared(pointer)); }

/// True for one lane of the warp. Unlike a test of the lane, it lets the compiler use uniform registers.
DEVICE bool elected() {
  u32 chosen;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(chosen));
  return chosen != 0;
}

// Clusters.

DEVICE u32 rank_in_cluster() {
  u32 rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}
/// The same place in the shared memory of another block of the cluster.
DEVICE u32 address_in_block(u32 address, u32 rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}

// Barriers.

DEVICE void sync_threads(int name, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(name), "r"(threads) : "memory");
}
/// A barrier that also tells whether `value` holds for all its threads.
DEVICE bool all_of_threads(int name, int threads, bool value) {
  u32 all = value;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; bar.red.and.pred p, %1, %2, p; selp.u32 %0, 1, 0, p; }"
               : "+r"(all)
               : "r"(name), "r"(threads)
               : "memory");
  return all != 0;
}
DEVICE void signal_threads(int name, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(name), "r"(threads) : "memory");
}
DEVICE void init_barrier(u32 barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}
DEVICE void publish_barriers() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }
DEVICE void arrive(u32 barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}
DEVICE void arrive_in_block(u32 barrier, u32 rank) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(address_in_block(barrier, rank))
               : "memory");
}
DEVICE void arrive_expecting(u32 barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}
DEVICE void await_phase(u32 barrier, u32 parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

// TMA, the tensor memory accelerator. It moves a box of a tensor between global and shared memory.

DEVICE void prefetch_tensor_map(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}
/// For a function whose parameters are `to`, `map`, `at` and `barrier`. `operand` goes with the `modifier`.
#define TMA_LOAD(modifier, operand, ...)                                                              \
  asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes" modifier \
               " [%0], [%1, {%2, %3, %4, %5}], [%6]" operand ";" ::"r"(to),                           \
               "l"(&map), "r"(at.inner), "r"(at.outer), "r"(at.member.low), "r"(at.member.high),      \
               "r"(barrier), ##__VA_ARGS__                                                            \
               : "memory")
DEVICE void tma_load(u32 to, const TensorMap& map, BoxOrigin at, u32 barrier) { TMA_LOAD("", ""); }
/// L2 evicts what this brings first. It is only for data that few blocks read: naming any policy, even the
/// normal one, slowed large products on an H100, probably as neighbouring units then do not merge their
/// loads.
DEVICE void tma_load_streaming(u32 to, const TensorMap& map, BoxOrigin at, u32 barrier) {
  u64 policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  TMA_LOAD(".L2::cache_hint", ", %7", "l"(policy));
}
DEVICE void tma_multicast(u32 to, const TensorMap& map, BoxOrigin at, u32 barrier, u16 ranks) {
  TMA_LOAD(".multicast::cluster", ", %7", "h"(ranks));
}
DEVICE void tma_store(const TensorMap& map, BoxOrigin at, u32 from) {
  asm volatile(
      "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%1, %2, %3, %4}], [%5];" ::"l"(&map),
      "r"(at.inner), "r"(at.outer), "r"(at.member.low), "r"(at.member.high), "r"(from)
      : "memory");
}
DEVICE void prefetch_to_l1(const void* global) { asm volatile("prefetch.global.L1 [%0];" ::"l"(global)); }
/// Into L2. Both arguments are multiples of 16.
DEVICE void prefetch_bulk(const void* global, int bytes) {
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(global), "r"(bytes));
}
DEVICE void commit_stores() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }
DEVICE void await_stores_read() { asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); }
DEVICE void fence_for_tma() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// wgmma, the matrix instruction of a warpgroup of four warps.

template <int kRegisters>
DEVICE void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kRegisters));
}
template <int kRegisters>
DEVICE void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

/// sums = A B, plus the old sums if `add`, over 32 bytes of K. The WGMMA_ macros come from the family.
template <bool kMnMajorA, bool kMnMajorB>
DEVICE void wgmma(Accumulator& sums, u64 a, u64 b, bool add) {
  asm volatile(WGMMA_TEXT
               : WGMMA_SUMS(sums)
               : "l"(a), "l"(b), "r"(int{add}), "n"(int{kMnMajorA}), "n"(int{kMnMajorB}));
}
#if WITH_NARROWING
/// The same, on fewer columns of B.
template <int kCuts, bool kMnMajorA, bool kMnMajorB>
DEVICE void narrow_wgmma(Real* sums, u64 a, u64 b, bool add) {
#define NARROW_WGMMA(cuts)                 \
  if constexpr (kCuts == cuts)             \
    asm volatile(WGMMA_TEXT_##cuts         \
                 : WGMMA_SUMS_##cuts(sums) \
                 : "l"(a), "l"(b), "r"(int{add}), "n"(int{kMnMajorA}), "n"(int{kMnMajorB}));
  EACH_CUT(NARROW_WGMMA)
}
/// A finished sum, in a register of its own. Where wgmmas of two widths share one, ptxas runs them one by
/// one.
DEVICE Real moved_sum(Real sum) {
  asm volatile("" : WGMMA_SUM(sum)::"memory");
  return sum + Real{};
}
#endif
DEVICE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
DEVICE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int kPending>
DEVICE void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}
/// Keeps the compiler from moving reads of the sums above the wait for them.
DEVICE void pin(Accumulator& sums) {
#pragma unroll
  for (Real& sum : sums) asm volatile("" : WGMMA_SUM(sum)::"memory");
}

/// Stores a warp's two 8 x 8 fragments by columns. Lane 8h + j gives the address of column j of fragment h.
DEVICE void store_transposed(u32 address, u32 first, u32 second) {
  asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"r"(address), "r"(first),
               "r"(second)
               : "memory");
}
/// The reverse of `store_transposed`.
DEVICE Vector<u32, 2> load_transposed(u32 address) {
  Vector<u32, 2> pairs;
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
               : "=r"(pairs.at[0]), "=r"(pairs.at[1])
               : "r"(address)
               : "memory");
  return pairs;
}
#endif
