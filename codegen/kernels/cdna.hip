// GEMM for AMD's CDNA GPUs. A block computes one tile of D, and each wave a patch of it with 16 x 16 MFMAs.
//
//     global memory --loads--> registers --writes--> stage in LDS --reads--> fragments --MFMAs--> sums
//                              (step + 1)               (step)
//                            cdna/loader.h           cdna/stage.h        cdna/main_loop.h     cdna/sums.h
//
// LDS holds only 64 KiB, so there is one stage, and the next step waits in registers. A wave issues one
// instruction in four cycles, so few others can hide behind each MFMA: the main loop spreads them out by
// hand. With PIECES, it multiplies FP32 as FP16 pieces (cdna/pieces.h). Scales along K travel beside their
// lines (cdna/scale_loader.h), and are applied at each step (cdna/scaled_sums.h).
#include "codegen/kernels/cdna/main_loop.h"
#include "codegen/kernels/cdna/scaled_sums.h"
#include "codegen/kernels/tiled/output.h"

/// In scalar registers, since the largest tiles have no others to spare.
DEVICE Scalar uniform_alpha(const KernelArgs& args) {
  auto words = bit_cast<Vector<u32, sizeof(Scalar) / 4>>(args.k == 0 ? Scalar{} : alpha_of(args));
  for (u32& word : words.at) word = uniform(word);
  return bit_cast<Scalar>(words);
}

#if PIECES
#include "codegen/kernels/cdna/pieces.h"

CDNA_KERNEL(THREADS, WAVES_PER_SIMD)(ARGUMENT KernelArgs args, ARGUMENT PrepassArgs copies) {
  const Tile tile = tile_of<TILE_M, TILE_N>(args, block_number_by_die(args));
  const Scalar alpha = uniform_alpha(args);
  GuardedSums sums;
  if (!is_zero(alpha)) multiply_pieces(args, copies, tile, sums);
  store_tile(args, tile, {alpha, beta_of(args)}, sums);
}
#else
template <bool kIsA>
DEVICE Lines lines_of(const KernelArgs& args, const Tile& tile, bool are_read) {
  using S = Side<kIsA>;
  const MatrixArg& matrix = kIsA ? args.a : args.b;
  const i64 first = kIsA ? tile.row / S::kRanges : tile.column;
  const i64 end = kIsA ? args.m / S::kRanges : end_of_columns(args, tile);
  const i64 start = S::kKMajor ? first * matrix.ld + tile.k_begin : first + tile.k_begin * matrix.ld;
  return {are_read ? member_of<const In>(matrix, tile.member) + start : nullptr, static_cast<int>(matrix.ld),
          static_cast<int>(least<i64>(end - first, S::kLines / S::kRanges)),
          S::kKMajor ? end * matrix.ld : end};
}

CDNA_KERNEL(THREADS, WAVES_PER_SIMD)(ARGUMENT KernelArgs args) {
  // With groups, the last blocks may have no tile, and renumbering would leave them all to one die.
  const Tile tile = tile_of<TILE_M, TILE_N>(args, kGrouped ? block_number(args) : block_number_by_die(args));
  if (kGrouped && tile.column >= end_of_columns(args, tile)) return;
  const Scalar alpha = uniform_alpha(args);
  const bool multiplies = !is_zero(alpha);
  const int neighbour = static_cast<u32>(tile.row / TILE_M + tile.column / TILE_N);

  MainLoop loop(args, tile, lines_of<true>(args, tile, multiplies), lines_of<false>(args, tile, multiplies),
                multiplies ? tile.k_end - tile.k_begin : 0, STAGGER == 0 ? 0 : neighbour % most(STAGGER, 1));
  Either<kScalesAlongK, ScaledSums, Either<kXf32, GuardedSums, Sums>> sums;
  loop.run(sums);
  store_tile(args, tile, {alpha, beta_of(args)}, sums);
}
#endif
