// The main loop of the fma and mma families. Steps of K pass through a ring of STAGES stages, with one
// barrier each. A step is multiplied in chunks, and each chunk's fragments are read during the one before.
#pragma once

#include "codegen/kernels/tiled/loader.h"

/// The order of a tile's K steps. The last, perhaps partial, goes first, so that the loop sees only full ones.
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

/// Adds the tile's slice of K, which is not empty, to the sums of `product`.
template <template <class, class> class LoaderOf, class Product>
DEVICE void multiply_slice(const KernelArgs& args, const Tile& tile, int stagger, Product& product) {
  constexpr int kOffsetB = Product::LayoutA::kElements;
  constexpr int kStage = kOffsetB + Product::LayoutB::kElements;
  static_assert(STAGES * kStage * sizeof(In) <= SHARED_BYTES);
  // Copies are spread over the step, unless they must land within it.
  constexpr int kCopyChunks = STAGES > 2 ? most(Product::kChunks - 1, 1) : 1;

  In* const stages = reinterpret_cast<In*>(shared_memory());
  LoaderOf<OperandA, typename Product::LayoutA> a(args, tile);
  LoaderOf<OperandB, typename Product::LayoutB> b(args, tile);
  using Index = typename decltype(a)::Index;
  const StepOrder<Index> order(tile, stagger);

  const auto copy = [&](int stage, Index turn, int part, int parts) {
    a.copy(stages + stage, order.step(turn), order.has(turn), part, parts);
    b.copy(stages + stage + kOffsetB, order.step(turn), order.has(turn), part, parts);
  };
  const auto land = [&](int stage) {
    a.land(stages + stage);
    b.land(stages + stage + kOffsetB);
    close_step();
  };
  const auto fetch = [&](Index turn) {
    a.fetch(order.step(turn), order.has(turn));
    b.fetch(order.step(turn), order.has(turn));
  };

  a.start_last(stages, order.last, order.last_depth);
  b.start_last(stages + kOffsetB, order.last, order.last_depth);
  land(0);
#pragma unroll
  for (int turn = 1; turn < STAGES - 1; ++turn) {
    copy(turn * kStage, turn, 0, 1);
    fetch(turn);
    land(turn * kStage);
  }
  fetch(STAGES - 1);
  await_step();

  int reading = 0, writing = (STAGES - 1) * kStage;
  auto fragments = product.read(stages, stages + kOffsetB, 0);
#pragma unroll 1
  for (Index turn = 0; order.has(turn); ++turn) {
#pragma unroll
    for (int chunk = 0; chunk < Product::kChunks; ++chunk) {
      if (chunk < kCopyChunks) copy(writing, turn + STAGES - 1, chunk, kCopyChunks);
      if (chunk == Product::kChunks - 1) {
        land(writing);
        await_step();
        fetch(turn + STAGES);
        writing = reading;
        reading = reading == (STAGES - 1) * kStage ? 0 : reading + kStage;
      }
      const In* stage = stages + reading;
      const auto next = product.read(stage, stage + kOffsetB, (chunk + 1) % Product::kChunks);
      product.multiply(fragments, chunk);
      fragments = next;
    }
  }
}
