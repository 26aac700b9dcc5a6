// GEMM on Hopper. One thread loads through the copy engine while one or two warpgroups multiply and store;
// they share a tile, or with PINGPONG take turns at the matrix unit, each on its own. Blocks are persistent.
#include "codegen/kernels/wgmma/step.h"
#include "codegen/kernels/wgmma/store_boxes.h"
#if CHUNK
#include "codegen/kernels/wgmma/multiply_pieces.h"
#else
#include "codegen/kernels/wgmma/multiply.h"
#endif

template <class Store>
DEVICE void compute_tiles(const KernelArgs& args, u32 shared, int group, Compute alpha, Store store) {
  constexpr int kBoth = 2 * kWarpgroup;
  // A vote tells the compiler that the warp agrees, which keeps the ring in uniform registers.
  const bool skips_product = __all_sync(~0U, is_zero(alpha));
  Stage stage{shared};
  for (u32 block = args.first_block + block_index() + (PINGPONG ? group * gridDim.x : 0); block < args.blocks;
       block += gridDim.x * (PINGPONG ? 2 : 1)) {
    if (PINGPONG && block >= gridDim.x) {
      // Past the other warpgroup's tile. Ping-pong never splits K.
      stage.skip(skips_product ? 1 : (args.k + kStepK - 1) / kStepK);
      sync_threads(kTurnBarrier + group, kBoth);
    }
    const auto pass_turn = [&] {
      if (PINGPONG && block + gridDim.x < args.blocks) signal_threads(kTurnBarrier + 1 - group, kBoth);
    };
    const auto flush = [&] { store.flush(); };
    const Tile tile = stage.read_note(args);
    Sums sums;
    if (skips_product) {
      sums = {};
      stage.release();
      stage.next();
      flush();
      pass_turn();
    } else {
      multiply(args, tile, group, steps_of(tile), stage, sums, flush, pass_turn);
    }
    store.store(args, tile, alpha, sums);
  }
  store.finish();
}

DEVICE void compute(const KernelArgs& args, const TensorMaps& maps, u32 shared, int group) {
  await_previous_kernel();
  const Compute alpha = alpha_of(args), beta = value_of(args.beta);
  const bool sums_in_cluster = SUMS_IN_CLUSTER && args.splits > 1 && args.partials == nullptr;
  if (sizeof(Out) == 2 && __all_sync(~0U, BoxStore::serves(args, beta))) {
    compute_tiles(args, shared, group, alpha, BoxStore(maps.d, shared, group));
  } else {
    compute_tiles(args, shared, group, alpha, GeneralStore{group, sums_in_cluster, beta});
  }
  // Other blocks may still be using this one's shared memory.
  if (kClusterBlocks > 1 || sums_in_cluster) meet_cluster();
}

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args, ARGUMENT TensorMaps maps) {
  const u32 shared = shared_address(shared_memory());
  const int warp = __shfl_sync(~0U, thread_id() / 32, 0);
  if (warp == kLoaderWarp + 1 && elected()) {
    prefetch_map(maps.a);
    prefetch_map(maps.b);
  }
  Tile first{};
  if (warp == kLoaderWarp) first = tile_of(args, args.first_block + block_index());
  set_up_ring(shared, warp);
  release_next_kernel();

  if (warp >= kLoaderWarp) {
    if (COMPUTE_GROUPS > 1) shrink_registers<40>();
    if (warp != kLoaderWarp) return;
    await_previous_kernel();
    const bool skips_product = __all_sync(~0U, is_zero(alpha_of(args)));
    if (elected()) load_tiles(args, maps, shared, first, skips_product);
  } else {
    if (COMPUTE_GROUPS > 1) grow_registers<232>();
    compute(args, maps, shared, warp / 4);
  }
}
