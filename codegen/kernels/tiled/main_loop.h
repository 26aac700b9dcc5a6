// The main loop of the fma and mma families. Steps of K pass through a ring of STAGES stages, with one
// barrier each. A step is multiplied in chunks, and each chunk's fragments are read during the one before.
#pragma once

#include "codegen/kernels/tiled/loader.h"

/// The order of a tile's K steps. The last, perhaps partial, goes first, so that the loop sees only full
/// ones.
template <class Index>
class StepOrder {
 public:
  /// With `stagger`, neighbouring tiles start up to that many steps apart, and so on other memory channels.
  DEVICE StepOrder(const Tile& tile, int stagger) {
    const u64 length = tile.k_end - tile.k_begin;
    last = (length - 1) / TILE_K;
    last_depth = length - static_cast<u64>(last) * TILE_K;
    start_ = stagger == 0 ? 0 : (tile.row / TILE_M + tile.column / TILE_N) % stagger;
    wraps_ = stagger != 0;
    if (start_ >= last) start_ = 0;
  }

  /// Turn 0 is the last step; the full ones take turns 1 to `last`.
  DEVICE bool has(Index turn) const { return turn <= last; }
  DEVICE Index step(Index turn) const {
    const Index step = start_ + turn - 1;
    return wraps_ && step >= last ? step - last : step;
  }

  Index last;
  int last_depth;

 private:
  Index start_;
  bool wraps_;
};

DEVICE void close_step() {
#if TARGET_SM >= 80
  commit_copies();
#endif
}

/// Waits until the oldest step under way is in its stage, for all threads.
DEVICE void await_step() {
#if TARGET_SM >= 80
  await_copies<STAGES - 2>();
#endif
  sync_block();
}

/// Keeps the compiler from putting off the reads above until the next turn of the loop, where they are
/// needed.
DEVICE void finish_reads_here() { asm volatile("" ::: "memory"); }

/// Adds the tile's slice of K, which is not empty, to the sums of `product`. `meanwhile` runs while the
/// first loads are under way.
template <template <class, class> class LoaderOf, class Product, class Meanwhile>
DEVICE void multiply_slice(const KernelArgs& args, const Tile& tile, int stagger, Product& product,
                           Meanwhile meanwhile) {
  constexpr int kOffsetB = Product::LayoutA::kElements * sizeof(In);
  constexpr int kStage = kOffsetB + Product::LayoutB::kElements * sizeof(In);
  static_assert(STAGES * kStage <= SHARED_BYTES);
  // Copies are spread over the step, unless they must land within it. Each burst costs three idle slots.
  constexpr int kBursts = STAGES > 2 ? most(Product::kChunks / 4, Product::kChunks > 2 ? 2 : 1) : 1;
  constexpr int kBurstChunks = Product::kChunks / kBursts;

  LoaderOf<OperandA, typename Product::LayoutA> a(args, tile, 0);
  LoaderOf<OperandB, typename Product::LayoutB> b(args, tile, kOffsetB);
  using Index = typename decltype(a)::Index;
  const StepOrder<Index> order(tile, stagger);

  const auto copy = [&](Index turn, int part, int parts) {
    a.copy(order.step(turn), order.has(turn), part, parts);
    b.copy(order.step(turn), order.has(turn), part, parts);
  };
  const auto fetch = [&](Index turn) {
    a.fetch(order.step(turn), order.has(turn));
    b.fetch(order.step(turn), order.has(turn));
  };
  const auto land = [&](int bytes_to_next) {
    a.land(bytes_to_next);
    b.land(bytes_to_next);
    close_step();
  };

  a.start_last(order.last, order.last_depth);
  b.start_last(order.last, order.last_depth);
  land(kStage);
#pragma unroll
  for (int turn = 1; turn < STAGES - 1; ++turn) {
    copy(turn, 0, 1);
    fetch(turn);
    land(kStage);
  }
  fetch(STAGES - 1);
  meanwhile();
  await_step();

  constexpr int kLastStage = (STAGES - 1) * kStage;
  int reading = 0;  // The stage before it is being filled.
  auto fragments = product.read(stage_at(0), stage_at(kOffsetB), 0);
#pragma unroll 1
  for (Index turn = 0; order.has(turn); ++turn) {
#pragma unroll
    for (int chunk = 0; chunk < Product::kChunks; ++chunk) {
      if (chunk % kBurstChunks == 0) copy(turn + STAGES - 1, chunk / kBurstChunks, kBursts);
      if (chunk == Product::kChunks - 1) {
        land(reading == 0 ? -kLastStage : kStage);
        await_step();
        fetch(turn + STAGES);
        reading = reading == kLastStage ? 0 : reading + kStage;
      }
      const auto next =
          product.read(stage_at(reading), stage_at(reading + kOffsetB), (chunk + 1) % Product::kChunks);
      product.multiply(fragments, chunk);
      fragments = next;
    }
    finish_reads_here();
  }
#if TARGET_SM >= 80
  await_copies<0>();  // Those beyond the last step, before the stages are put to other use.
#endif
}
