// GEMM on Hopper. One thread loads through the copy engine while one or two warpgroups multiply and store;
// they share a tile, or with PINGPONG take turns at the matrix unit, each on its own. Blocks are persistent.
#include "codegen/kernels/wgmma/load.h"
#include "codegen/kernels/wgmma/store_boxes.h"
#if CHUNK
#include "codegen/kernels/wgmma/multiply_pieces.h"
#else
#include "codegen/kernels/wgmma/multiply.h"
#endif

DEVICE void compute_tiles(const KernelArgs& args, const TensorMaps& maps, u32 shared, int group) {
  constexpr int kBoth = 2 * kWarpgroup;
  const u32 stride = gridDim.x * (PINGPONG ? 2 : 1);
  u32 block = args.first_block + block_index() + (PINGPONG ? group * gridDim.x : 0);
  await_previous_kernel();
  const Compute alpha = alpha_of(args), beta = value_of(args.beta);
  const bool sums_in_cluster = SUMS_IN_CLUSTER && args.splits > 1 && args.partials == nullptr;
  const bool uses_boxes = BoxStore::serves(args, beta);
  if (uses_boxes && thread_index() == 0) prefetch_map(maps.d);

  Stage stage{shared};
  BoxStore boxes(maps.d, shared, group);
  for (; block < args.blocks; block += stride) {
    Sums sums;
    Tile tile;
    if (is_zero(alpha)) {
      tile = tile_of(args, block);
      sums = {};
      boxes.flush();
    } else {
      if (PINGPONG && block >= gridDim.x) {
        stage.skip((args.k + kStepK - 1) / kStepK);  // The other warpgroup's tile: ping-pong never splits K.
        sync_threads(kTurnBarrier + group, kBoth);
      }
      tile = stage.read_note(args);
      const auto pass_turn = [&] {
        if (PINGPONG && block + gridDim.x < args.blocks) signal_threads(kTurnBarrier + 1 - group, kBoth);
      };
      multiply(
          args, tile, group, steps_of(tile), stage, sums, [&] { boxes.flush(); }, pass_turn);
    }

    if (uses_boxes) {
      boxes.store(args, tile, alpha, sums);
    } else {
      store_sums(args, tile, group, sums_in_cluster, alpha, beta, sums);
      boxes.hold_nothing();
    }
  }
  boxes.finish();
  // Other blocks may still be using this one's shared memory.
  if (kClusterBlocks > 1 || sums_in_cluster) meet_cluster();
}

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args, ARGUMENT TensorMaps maps) {
  const u32 shared = shared_address(shared_memory());
  const int group = __shfl_sync(~0U, thread_index() / kWarpgroup, 0);
  const bool loads = thread_index() == COMPUTE_GROUPS * kWarpgroup;
  Tile first{};
  if (loads) {
    prefetch_map(maps.a);
    prefetch_map(maps.b);
    first = tile_of(args, args.first_block + block_index());
  }
  set_up_ring(shared);
  release_next_kernel();

  if (group == COMPUTE_GROUPS) {
    if (COMPUTE_GROUPS > 1) shrink_registers<40>();
    if (!loads) return;
    await_previous_kernel();
    if (!is_zero(alpha_of(args))) load_tiles(args, maps, shared, first);
  } else {
    if (COMPUTE_GROUPS > 1) grow_registers<232>();
    compute_tiles(args, maps, shared, group);
  }
}
