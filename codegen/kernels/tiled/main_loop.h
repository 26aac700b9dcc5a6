// The main loop of the fma and mma families. Steps of K pass through a ring of STAGES stages, with one
// barrier each. A step is multiplied in chunks, and each chunk's fragments are read during the one before.
#pragma once

#include "codegen/kernels/tiled/loader.h"

/// The order of a tile's K steps. The last, perhaps partial, goes first, so that the loop sees only full
/// ones.
class StepOrder {
 public:
  /// With `stagger`, neighbouring tiles start up to that many steps apart, and so on other memory channels.
  DEVICE StepOrder(const Tile& tile, Index length, int stagger) {
    last = most<Index>(length - 1, 0) / TILE_K;
    last_depth = length - last * TILE_K;
    first_full = stagger == 0 ? 0 : (tile.row / TILE_M + tile.column / TILE_N) % stagger;
    wraps_ = stagger != 0;
    if (first_full >= last) first_full = 0;
  }

  /// Turn 0 is the last step; the full ones take turns 1 to `last`.
  DEVICE Turn turn(Index number) const {
    return {number <= last, wraps_ && first_full + number == last ? 1 - last : 1};
  }

  Index last, first_full;
  int last_depth;

 private:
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

/// Adds the tile's slice of K to the sums of `product`; unless it `reads`, that is one step of zeros.
/// `meanwhile` runs while the first loads are under way.
template <template <class, class> class LoaderOf, class Product, class Meanwhile>
DEVICE void multiply_slice(const KernelArgs& args, const Tile& tile, bool reads, int stagger, Product& product,
                           Meanwhile meanwhile) {
  
  constexpr int kStage = (Product::LayoutA::kElements + Product::LayoutB::kElements) * sizeof(In);
  static_assert(STAGES * kStage <= SHARED_BYTES);
  // Copies are spread over the step, unless they must land within it. Each burst costs three idle slots.
  constexpr int kBursts = STAGES > 2 && Product::kChunks > (VECTOR_A && VECTOR_B ? 8 : 2) ? 2 : 1;
  constexpr int kBurstChunks = Product::kChunks / kBursts;

  In* const stage_a = reinterpret_cast<In*>(shared_memory());
In* const stage_b = stage_a + Product::LayoutA::kElements;
LoaderOf<OperandA, typename Product::LayoutA> a(args, tile, stage_a, reads);
  LoaderOf<OperandB, typename Product::LayoutB> b(args, tile, stage_b, reads);
  const StepOrder order(tile, reads ? tile.k_end - tile.k_begin : 0, stagger);

  const auto copy = [&](Index turn, int part, int parts) {
    a.copy(order.turn(turn), part, parts);
    b.copy(order.turn(turn), part, parts);
  };
  const auto fetch = [&](Index turn) {
    a.fetch(order.turn(turn));
    b.fetch(order.turn(turn));
  };
  const auto land = [&](int bytes_to_next) {
    a.land(bytes_to_next);
    b.land(bytes_to_next);
    close_step();
  };

  const auto start = [&](auto& loader) {
loader.skip(order.last);
loader.start_last(order.last_depth);
loader.skip(order.first_full - order.last);
};
start(a);
start(b);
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

  In* own_a = stage_a + product.origin_a();
  In* own_b = stage_b + product.origin_b();
  auto fragments = product.read(own_a, own_b, 0);
  // The stage before the one that is read is being filled, so the loaders repeat the readers' last move.
  constexpr int kRewind = (1 - STAGES) * kStage;
  int reading = 0, move = kRewind;
  Index turn = 0;
#pragma unroll 1
  do {
#pragma unroll
    for (int chunk = 0; chunk < Product::kChunks; ++chunk) {
      if (chunk % kBurstChunks == 0) copy(turn + STAGES - 1, chunk / kBurstChunks, kBursts);
      if (chunk == Product::kChunks - 1) {
        land(move);
        await_step();
        fetch(turn + STAGES);
        move = reading == -kRewind ? kRewind : kStage;
        reading += move;
        own_a = bytes_after(own_a, move);
        own_b = bytes_after(own_b, move);
      }
      const auto next = product.read(own_a, own_b, (chunk + 1) % Product::kChunks);
      product.multiply(fragments, chunk);
      fragments = next;
    }
    finish_reads_here();
} while (order.turn(++turn).exists);
#if TARGET_SM >= 80
  await_copies<0>();  // Those beyond the last step, before the stages are put to other use.
#endif
}
