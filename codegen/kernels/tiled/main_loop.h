// The main loop of the fma and mma families. Steps of K pass through a ring of STAGES stages, with one
// barrier each. A step is multiplied in chunks, and each chunk's fragments are read during the one before.
#pragma once

#include "codegen/kernels/tiled/loader.h"

/// The order in which a tile takes its K steps, which are numbered 0 to `last`. Only the last can be partial.
/// It goes first, so that the main loop sees only full steps. With four steps:
///
///     any order    3, 0, 1, 2
///     downwards    3, 2, 1, 0
///     upwards      0, 1, 2, 3   if the last is full
///     staggered    3, 1, 2, 0   for one tile; its neighbours start elsewhere, on other memory channels
class StepOrder {
 public:
  DEVICE StepOrder(const KernelArgs& args, const Tile& tile, Index length, int stagger) {
    const int k_order = kSame<In, Acc> ? args.k_order : 0;  // Narrow types have no solves.
    last_ = most<Index>(length - 1, 0) / TILE_K;
    first_depth = length - last_ * TILE_K;
    // Going upwards, the last step gets no test of its edges. That is safe, as only the updates of a solve go
    // upwards, and more of their matrix follows.
    first = k_order > 0 && first_depth == TILE_K ? 0 : last_;
    wraps_ = stagger != 0 && k_order == 0;
    second = wraps_ ? (tile.row / TILE_M + tile.column / TILE_N) % stagger : 0;
    if (second >= last_) second = 0;
    direction_ = k_order < 0 ? -1 : 1;
    if (k_order < 0 || first != last_) second = first + direction_;
  }

  /// What the loaders do on the `number`th turn of the loop.
  DEVICE Turn turn(Index number) const {
    return {number <= last_, wraps_ && second + number == last_ ? 1 - last_ : direction_};
  }

  Index first, second;  ///< The steps of turns 0 and 1.
  int first_depth;      ///< How much of K the first has.

 private:
  Index last_;
  int direction_;
  bool wraps_;
};

/// Keeps the compiler from putting off the reads above until the next turn of the loop, where they are
/// needed.
DEVICE void finish_reads_here() { asm volatile("" ::: "memory"); }

/// Both operands' loaders, which fill the stages in step.
template <class LoaderA, class LoaderB>
struct Loaders {
  DEVICE void start_last(const StepOrder& order) {
    skip(order.first);
    a.start_last(order.first_depth);
    b.start_last(order.first_depth);
    skip(order.second - order.first);
  }
  DEVICE void skip(Index steps) {
    a.skip(steps);
    b.skip(steps);
  }
  DEVICE void copy(Turn turn, int part = 0, int parts = 1) {
    a.copy(turn, part, parts);
    b.copy(turn, part, parts);
  }
  DEVICE void fetch(Turn turn) {
    a.fetch(turn);
    b.fetch(turn);
  }
  DEVICE void land(int bytes_to_next_stage) {
    a.land(bytes_to_next_stage);
    b.land(bytes_to_next_stage);
    commit_copies();
  }

  LoaderA a;
  LoaderB b;
};

/// The main loop, once the first steps are under way. `a` and `b` are where this thread reads the first
/// stage.
template <int kStageBytes, class Loaders, class Product>
DEVICE void multiply_steps(const StepOrder& order, Loaders& loaders, Product& product, Staged* a, Staged* b) {
  // Copies are spread over the step, unless they must land within it. Each burst costs three idle slots.
  constexpr int kBursts = STAGES > 2 && Product::kChunks > (VECTOR_A && VECTOR_B ? 8 : 2) ? 2 : 1;
  constexpr int kBurstChunks = Product::kChunks / kBursts;
  // The stage before the one that is read is being filled, so the loaders repeat the readers' last move.
  constexpr int kRewind = (1 - STAGES) * kStageBytes;
  int reading = 0, move = kRewind;

  await_copies<STAGES - 2>();
  sync_block();
  auto fragments = product.read(a, b, 0);
  Index turn = 0;
#pragma unroll 1
  do {
#pragma unroll
    for (int chunk = 0; chunk < Product::kChunks; ++chunk) {
      if (chunk % kBurstChunks == 0)
        loaders.copy(order.turn(turn + STAGES - 1), chunk / kBurstChunks, kBursts);
      if (chunk == Product::kChunks - 1) {
        loaders.land(move);
        await_copies<STAGES - 2>();
        sync_block();
        loaders.fetch(order.turn(turn + STAGES));
        move = reading == -kRewind ? kRewind : kStageBytes;
        reading += move;
        a = bytes_after(a, move);
        b = bytes_after(b, move);
      }
      const auto next = product.read(a, b, (chunk + 1) % Product::kChunks);
      product.multiply(fragments, chunk);
      fragments = next;
    }
    finish_reads_here();
  } while (order.turn(++turn).exists);
  await_copies<0>();  // Those beyond the last step, before the stages are put to other use.
}

/// Adds the tile's slice of K to the sums of `product`; unless it `reads`, that is one step of zeros.
/// `meanwhile` runs while the first loads are under way.
template <template <class, class> class LoaderOf, class Product, class Meanwhile>
DEVICE void multiply_slice(const KernelArgs& args, const Tile& tile, bool reads, int stagger,
                           Product& product, Meanwhile meanwhile) {
  using LayoutA = typename Product::LayoutA;
  using LayoutB = typename Product::LayoutB;
  constexpr int kStageBytes = (LayoutA::kElements + LayoutB::kElements) * sizeof(Staged);
  static_assert(STAGES * kStageBytes <= SHARED_BYTES);
  Staged* const stage_a = reinterpret_cast<Staged*>(shared_memory());
  Staged* const stage_b = stage_a + LayoutA::kElements;

  Loaders<LoaderOf<OperandA, LayoutA>, LoaderOf<OperandB, LayoutB>> loaders{{args, tile, stage_a, reads},
                                                                            {args, tile, stage_b, reads}};
  const StepOrder order(args, tile, reads ? tile.k_end - tile.k_begin : 0, stagger);
  loaders.start_last(order);
  loaders.land(kStageBytes);
#pragma unroll
  for (int turn = 1; turn < STAGES - 1; ++turn) {
    loaders.copy(order.turn(turn));
    loaders.fetch(order.turn(turn));
    loaders.land(kStageBytes);
  }
  loaders.fetch(order.turn(STAGES - 1));
  meanwhile();
  multiply_steps<kStageBytes>(order, loaders, product, stage_a + product.origin_a(),
                              stage_b + product.origin_b());
}
