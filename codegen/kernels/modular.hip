// The INT8 products of the residues plan, on the ring, loads and main loop of wgmma.hip. It runs twice for
// each panel. First it multiplies the magnitudes, and is the guard. Then, unless that has refused the panel,
// it multiplies the planes as a batch, and keeps one byte of each sum: its residue.
#include "codegen/kernels/residues/moduli.h"
#include "codegen/kernels/wgmma/load.h"
#include "codegen/kernels/wgmma/multiply.h"
#include "codegen/kernels/wgmma/turns.h"

static_assert(kCellRows == kSlabRows && TILE_N % kCellColumns == 0);

/// The sums are lower bounds on |A||B|. See norms.hip for what they must reach.
DEVICE void judge(const KernelArgs& args, const ResidueArgs& plan, const Tile& tile, int group,
                  const Sums& sums) {
  const LineScale* of_rows = in_workspace<LineScale>(args, plan.scales_a) + plan.first_row + tile.row;
  const LineScale* of_columns =
      in_workspace<LineScale>(args, plan.scales_b) + plan.first_column + tile.column;
  const int rows = args.m - tile.row, columns = args.n - tile.column;
  float demands[Sums::kRows];
#pragma unroll
  for (int i = 0; i < Sums::kRows; ++i) demands[i] = of_rows[least(Sums::row(group, i), rows - 1)].demand;
  bool refused = false;
#pragma unroll
  for (int j = 0; j < Sums::kColumns; ++j) {
    const float demand = of_columns[least(Sums::column(j), columns - 1)].demand;
#pragma unroll
    for (int i = 0; i < Sums::kRows; ++i) {
      const bool exists = Sums::row(group, i) < rows && Sums::column(j) < columns;
      refused |= exists && !(demands[i] + demand <= static_cast<float>(sums.at(i, j)));
    }
  }
  if (refused) guard_state(args).redo[0] = 1;
}

/// Only the rebuild kernel reads them, so they stay in the order of the registers.
DEVICE void store_residues(const KernelArgs& args, const ResidueArgs& plan, const Tile& tile, int group,
                           const Sums& sums, int p, int reciprocal) {
  constexpr int kWords = PLANES * kCellWords;
  const int columns = args.n - tile.column, column_words = cells_down(args) * kWords;
#pragma unroll
  for (int slab = 0; slab < kSlabs; ++slab) {
    const u32 row = tile.row + Sums::first_row(group) + slab * kSlabRows;
    if (row >= args.m) break;
    u32* to = in_workspace<u32>(args, plan.sums) + tile.column / kCellColumns * column_words +
              row / kCellRows * kWords + tile.member * kCellWords + thread_id() % kWarpgroup;
#pragma unroll
    for (int eight = 0; eight < TILE_N / 8; ++eight) {
      int residues[4];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        residues[i] = centred_residue<37>(sums.slabs[slab][4 * eight + i], p, reciprocal);
      if (8 * eight < columns) to[eight % 2 * kWarpgroup] = pack_bytes(residues);
      if (eight % 2 != 0) to += column_words;
    }
  }
}

DEVICE void consume(const KernelArgs& args, const ResidueArgs& plan, u32 shared, int group) {
  Stage stage{shared};
  for (Turns turns(args, group); turns.remain(); turns.next()) {
    turns.await(stage, args.k / kStepK);
    const Tile tile = stage.announced_tile(args);
    int p, reciprocal;
    const auto find_modulus = [&] {
      p = kModuli[tile.member / PLANES_PER_MODULUS].p;
      reciprocal = reciprocal_of<37>(p);
    };
    Sums sums;
    multiply(args, {}, tile, group, stage, sums, find_modulus, [&] { turns.pass(stage, 0); });
    if (plan.judges) {
      judge(args, plan, tile, group, sums);
    } else {
      store_residues(args, plan, tile, group, sums, p, reciprocal);
    }
  }
  if (kClusterBlocks > 1) meet_cluster();  // Other blocks may still be using this one's shared memory.
}

KERNEL(THREADS, BLOCKS_PER_UNIT)
(ARGUMENT KernelArgs args, ARGUMENT TensorMaps maps, ARGUMENT ResidueArgs plan) {
  const u32 shared = shared_address(shared_memory());
  const int warp = __shfl_sync(~0U, thread_id() / 32, 0);
  if (warp == kProducerWarp + 1 && elected()) prefetch_tensor_maps(args, maps);
  set_up_ring(shared, warp);
  await_previous_kernel();
  release_next_kernel();
  const GuardState& state = guard_state(args);
  if (__all_sync(~0U, state.idle || (!plan.judges && state.redo[0] != 0))) return;

  if (warp >= kProducerWarp) {
    shrink_registers<PRODUCER_REGISTERS>();
    if (warp == kProducerWarp && elected())
      produce_tiles(args, maps, {}, shared, first_tile_if_known(args), {true});
  } else {
    grow_registers<(3 * 168 - PRODUCER_REGISTERS) / 2>();
    consume(args, plan, shared, warp / 4);
  }
}
