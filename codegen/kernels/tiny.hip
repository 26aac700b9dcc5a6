// Batches of tiny products, which are bound by memory. A block takes one tile of each of MEMBERS consecutive
// members, and each thread sums one PATCH_M x PATCH_N patch of one of them.
//
//     A, B, C --copy--> sheets in shared memory --multiply--> registers --epilogue--> C's sheet --copy--> D
//
// Copies follow the order of global memory, so they coalesce however small a member is.
#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/tiny/sheet.h"

struct Sheets {
  Sheet<In, TRANS_A, TILE_M, TILE_K, PITCH_A> a;
  Sheet<In, !TRANS_B, TILE_N, TILE_K, PITCH_B> b;
  Sheet<Out, false, TILE_M, TILE_N, PITCH_D> d;
};
static_assert(sizeof(Sheets) == SHARED_BYTES);

/// One thread's outputs.
class Patch {
 public:
  /// Adds the first `depth` values of K in the sheets.
  DEVICE void multiply(const KernelArgs& args, const Sheets& sheets, int depth) {
    const bool conjugate_a = TRANS_A && args.a.conjugated, conjugate_b = TRANS_B && args.b.conjugated;
#pragma unroll 4
    for (int k = 0; k < depth; ++k) {
      const auto a = sheets.a.read<PATCH_M>(member_, row_, k);
      const auto b = sheets.b.read<PATCH_N>(member_, column_, k);
#pragma unroll
      for (int e = 0; e < PATCH_M * PATCH_N; ++e) {
        const int i = e % PATCH_M, j = e / PATCH_M;
        sums_[j][i] = multiply_add(conjugate_if(conjugate_a, widen(a.at[i])),
                                   conjugate_if(conjugate_b, widen(b.at[j])), sums_[j][i]);
      }
    }
  }

  /// Replaces its part of C's sheet by the result.
  template <bool kReadsC>
  DEVICE void finish(const KernelArgs& args, const Tile& tile, Epilogue epilogue, Sheets& sheets) const {
    Acc bias[PATCH_M];
#pragma unroll
    for (int i = 0; i < PATCH_M; ++i)
      bias[i] = Epilogue::bias_of(args, {tile.member, least(tile.row + row_ + i, args.m - 1)});
#pragma unroll
    for (int j = 0; j < PATCH_N; ++j) {
      Values<Out, PATCH_M> values{};
      if (kReadsC) values = sheets.d.read<PATCH_M>(member_, row_, column_ + j);
#pragma unroll
      for (int i = 0; i < PATCH_M; ++i) {
        const Acc addend = kReadsC ? epilogue.addend(widen(values.at[i]), bias[i]) : bias[i];
        values.at[i] = narrow<Out>(epilogue.finish(sums_[j][i], addend));
      }
      sheets.d.write(member_, row_, column_ + j, values);
    }
  }

 private:
  static constexpr u32 kDown = TILE_M / PATCH_M, kAcross = TILE_N / PATCH_N;

  const u32 thread_ = thread_index();
  const int row_ = thread_ % kDown * PATCH_M, column_ = thread_ / kDown % kAcross * PATCH_N;
  const int member_ = least<u32>(thread_ / (kDown * kAcross), MEMBERS - 1);
  Acc sums_[PATCH_N][PATCH_M] = {};

 public:
  /// A few threads may be left over. They only copy.
  const bool exists = thread_ < MEMBERS * kDown * kAcross;
};

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args) {
  const Tile tile = tile_of<TILE_M, TILE_N>(args, block_number(args));
  const Members members{tile.member * MEMBERS,
                        static_cast<int>(least<i64>(args.batch - tile.member * MEMBERS, MEMBERS))};
  const Range rows = range_of(tile.row, args.m, TILE_M), columns = range_of(tile.column, args.n, TILE_N);
  Sheets& sheets = *reinterpret_cast<Sheets*>(shared_memory());
  await_previous_kernel();
  release_next_kernel();
  const Epilogue epilogue{args.k == 0 ? Acc{} : alpha_of(args), beta_of(args)};

  Patch patch;
  if (epilogue.reads_c()) sheets.d.load(args.c, members, rows, columns);
  for (i64 k = 0; k < args.k && !is_zero(epilogue.alpha); k += TILE_K) {
    const Range depth = range_of(k, args.k, TILE_K);
    if (k > 0) sync_block();
    sheets.a.load(args.a, members, rows, depth);
    sheets.b.load(args.b, members, columns, depth);
    await_sheets();
    patch.multiply(args, sheets, depth.count);
  }
  if (is_zero(epilogue.alpha)) await_sheets();
  if (patch.exists && epilogue.reads_c()) patch.finish<true>(args, tile, epilogue, sheets);
  if (patch.exists && !epilogue.reads_c()) patch.finish<false>(args, tile, epilogue, sheets);
  sync_block();
  sheets.d.store(args.d, members, rows, columns);
}
