// GEMM for AMD's CDNA GPUs. A block computes one tile of D, and each wave a patch of it with 16 x 16 MFMAs.
//
//     global memory --buffer loads--> registers --writes--> one stage in LDS --reads--> fragments --MFMAs-->
//     sums
//                                    (step + 1)                  (step)
//                            cdna/loader.h                    cdna/stage.h          cdna/main_loop.h
//                            cdna/sums.h
//
// LDS holds only 64 KiB, so there is one stage, and the next step waits in registers. A wave issues one
// instruction in four cycles, so few others can hide behind each MFMA: the main loop spreads them out by
// hand. With PIECES, it multiplies FP32 as FP16 pieces (cdna/pieces.h).
#include "codegen/kernels/cdna/main_loop.h"
#include "codegen/kernels/cdna/sums.h"
#include "codegen/kernels/tiled/output.h"

/// In scalar registers, since the largest tiles have no others to spare.
DEVICE Acc uniform_alpha(const KernelArgs& args) {
  auto words = bit_cast<Vector<u32, sizeof(Acc) / 4>>(args.k == 0 ? Acc{} : alpha_of(args));
  for (u32& word : words.at) word = uniform(word);
  return bit_cast<Acc>(words);
}

#if PIECES
#include "codegen/kernels/cdna/pieces.h"

CDNA_KERNEL(THREADS, WAVES_PER_SIMD)(ARGUMENT KernelArgs args, ARGUMENT PrepassArgs copies) {
  const Tile tile = tile_of<TILE_M, TILE_N>(args, block_number_by_die(args));
  const Acc alpha = uniform_alpha(args);
  GuardedSums sums;
  if (!is_zero(alpha)) multiply_pieces(args, copies, tile, sums);
  store_tile(args, tile, {alpha, beta_of(args)}, sums);
}
#else
template <bool kIsA>
DEVICE Lines lines_of(const KernelArgs& args, const Tile& tile, bool are_read) {
  const MatrixArg& matrix = kIsA ? args.a : args.b;
  const i64 first = kIsA ? tile.row : tile.column;
  const i64 start = Side<kIsA>::kKMajor ? first * matrix.ld + tile.k_begin : first + tile.k_begin * matrix.ld;
  return {are_read ? member_of<const In>(matrix, tile.member) + start : nullptr, static_cast<int>(matrix.ld),
          static_cast<int>(least<i64>((kIsA ? args.m : args.n) - first, Side<kIsA>::kLines))};
}

CDNA_KERNEL(THREADS, WAVES_PER_SIMD)(ARGUMENT KernelArgs args) {
  const Tile tile = tile_of<TILE_M, TILE_N>(args, block_number_by_die(args));
  const Acc alpha = uniform_alpha(args);
  const bool multiplies = !is_zero(alpha);
  const int neighbour = static_cast<u32>(tile.row / TILE_M + tile.column / TILE_N);

  MainLoop loop(lines_of<true>(args, tile, multiplies), lines_of<false>(args, tile, multiplies),
                multiplies ? tile.k_end - tile.k_begin : 0, args.k_order,
                STAGGER == 0 ? 0 : neighbour % most(STAGGER, 1));
  Sums sums;
  loop.run(sums);
  store_tile(args, tile, {alpha, beta_of(args)}, sums);
}
#endif
