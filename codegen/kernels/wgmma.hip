// GEMM on Hopper: persistent, warp-specialised blocks.
//
//     producer thread --TMA--> ring of STAGES stages --wgmma--> consumers' registers --epilogue--> D
//        load.h                ring.h            multiply*.h                      store_*.h
//
// One producer thread runs ahead, tile after tile, and fills each stage with one K step of A and B. One or
// two consumer warpgroups multiply the stages and hand them back. They either share a tile or, with PINGPONG,
// each have their own, so that one stores while the other multiplies. Blocks of a cluster share loads by
// multicast.
#include "codegen/kernels/wgmma/load.h"
#include "codegen/kernels/wgmma/step.h"
#include "codegen/kernels/wgmma/store_tma.h"
#include "codegen/kernels/wgmma/turns.h"
#if WITH_FUSION
#include "codegen/kernels/wgmma/prefetch_scales.h"
#endif
#if WITH_ONE_PIECE
#include "codegen/kernels/wgmma/multiply_one_piece.h"
#else
#include "codegen/kernels/wgmma/load_scales.h"
#endif
#if WITH_TWO_PIECES
#include "codegen/kernels/wgmma/multiply_pieces.h"
#endif
#if WITH_PROMOTION
#include "codegen/kernels/wgmma/multiply_chunks.h"
#endif
#if WITH_ONE_SUM
#include "codegen/kernels/wgmma/multiply.h"
#endif
#if WITH_NARROWING
#include "codegen/kernels/wgmma/multiply_narrowed.h"
#endif
#if WITH_SWAP
#include "codegen/kernels/wgmma/swapped.h"
#endif

template <class Store>
DEVICE void consume_tiles(const KernelArgs& args, const PrepassArgs& pieces, u32 shared, int group,
                          Store store) {
  // A vote tells the compiler that the warp agrees, which keeps the ring in uniform registers.
  const bool skips_product = __all_sync(~0U, is_zero(store.epilogue.alpha));
  Stage stage{shared};
  for (Turns turns(args, group); turns.remain(); turns.next()) {
    turns.await(stage, (skips_product ? 1 : (args.k + kStepK - 1) / kStepK) + store.stages_of_c());
    const Tile tile = stage.announced_tile(args);
    const auto prepare_store = [&] {
#if WITH_FUSION
      prefetch_scales(args, tile, group, store.epilogue);
#endif
      store.prepare(args, tile);
    };
    const auto pass_turn = [&] { turns.pass(stage, store.stages_of_c()); };
    typename Store::Held sums;
    if (skips_product) {
      sums = {};
      stage.release();
      stage.next();
      prepare_store();
      pass_turn();
    } else {
#if WITH_NARROWING
      // The rare path need not compile every width.
      constexpr int kCuts = kSame<Store, GeneralStore> ? 0 : MOST_CUTS;
      multiply_in_group<kCuts>(args, tile, group, stage, sums, prepare_store, pass_turn);
#else
      multiply(args, pieces, tile, group, stage, sums, prepare_store, pass_turn);
#endif
    }
    store.store(args, tile, stage, sums);
  }
  store.finish();
}

DEVICE void consume(const KernelArgs& args, const TensorMaps& maps, const PrepassArgs& pieces, u32 shared,
                    int group) {
  await_previous_kernel();
  const Epilogue epilogue = epilogue_of(args);
  const bool sums_in_cluster = SUMS_IN_CLUSTER && args.splits > 1 && args.partials == nullptr;
  if (kHasBoxes && __all_sync(~0U, stores_in_eights(args, epilogue))) {
    consume_tiles(args, pieces, shared, group, TmaStore<>(args, maps, shared, group, epilogue));
#if WITH_SWAP
  } else if (__all_sync(~0U, stores_in_eights(args, epilogue) && !epilogue.reads_c())) {
    consume_tiles(args, pieces, shared, group, SwappedStore{group, epilogue});
#endif
  } else {
    consume_tiles(args, pieces, shared, group, GeneralStore{group, sums_in_cluster, epilogue});
  }
  // Other blocks may still be using this one's shared memory.
  if (kClusterBlocks > 1 || sums_in_cluster) meet_cluster();
}

KERNEL(THREADS, BLOCKS_PER_UNIT)
(ARGUMENT KernelArgs args, ARGUMENT TensorMaps maps, ARGUMENT PrepassArgs pieces) {
  const u32 shared = shared_address(shared_memory());
  const int warp = __shfl_sync(~0U, thread_id() / 32, 0);
  if (warp == kProducerWarp + 1 && elected()) prefetch_tensor_maps(args, maps);
  Tile first{};
  if (warp == kProducerWarp) first = first_tile_if_known(args);
  set_up_ring(shared, warp);
  // For a few tokens, the idle consumers fetch the first 32 KiB of the weights. Only huge grids lack the
  // scheduler's reciprocals, and passing those over spares the compiler a copy of its divisions.
  if (!kPieces && !kGated && !kGrouped && TRANS_A && TILE_N <= 128 && args.tiles_n <= 8 &&
      args.reciprocals.splits != 0 && warp < kProducerWarp) {
    constexpr int kDepth = 4 * kStepK * kSlabRows / TILE_M;
    prefetch_weights<TILE_M, kDepth, CONSUMERS * kWarpgroup>(args, tile_of(args, block_number(args)),
                                                             thread_id());
  }
  release_next_kernel();

  if (warp >= kProducerWarp) {
    // Three warpgroups start with 168 registers a thread. The producer hands most of its share over.
    if (CONSUMERS > 1) shrink_registers<PRODUCER_REGISTERS>();
    constexpr bool kLoadsScales = kScalesAlongK || kOnePiece;
    if (!kLoadsScales && warp != kProducerWarp) return;
    await_previous_kernel();
    const Needs needs = needs_of(args);
    if (kLoadsScales && warp != kProducerWarp)
      return produce_scales(args, pieces, shared, warp - kProducerWarp - 1, needs);
    if (elected()) produce_tiles(args, maps, pieces, shared, first, needs);
  } else {
    if (CONSUMERS > 1) grow_registers<(3 * 168 - PRODUCER_REGISTERS) / 2>();
    consume(args, maps, pieces, shared, warp / 4);
  }
}
