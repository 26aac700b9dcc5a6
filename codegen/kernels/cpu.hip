// GEMM on the host. A block owns one tile of D. For each K step it packs A, which then stays in the
// second-level cache, and sweeps it past each narrow panel of B, which stays in the first; a patch of sums is
// in registers.

#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/cpu/panels.h"

using Lanes = Real __attribute__((vector_size(TARGET_CPU)));
constexpr int kLanes = TARGET_CPU / sizeof(Real);
constexpr int kRows = PATCH_VECTORS * kLanes;
constexpr int kColumns = PATCH_COLUMNS;

/// A step's packed operands, and the sums of the steps before it, patch by patch.
struct Scratch {
  Real a[TILE_M * TILE_K * kParts];
  Real b[TILE_N * TILE_K * kParts];
  Lanes sums[TILE_M * TILE_N * kParts / kLanes];
};

/// The outputs of one block, or of one patch.
struct Region {
  i64 member, row, column;
  int rows, columns;
};

/// A panel of B, packed or in place: element (k, j) is `first[k * k_stride + j * column_stride]`.
struct PanelOfB {
  const Real* first;
  i64 k_stride, column_stride;
};

/// What all patches of a K step share.
struct Step {
  const KernelArgs& args;
  Compute alpha, beta;
  int depth;
  bool first, last;
};

template <class T = Compute>
DEVICE T lane_of(const Lanes* parts, int lane) {
  return make_number<T>(parts[0][lane], parts[kParts - 1][lane]);
}

/// Writes `kCount` rows of a patch, from `row` on, which lie in one vector.
template <int kCount>
DEVICE void store_rows(const Step& step, const Region& patch, int row, const Lanes* sums) {
  const OutputRows<kCount> output(step.args, step.alpha, step.beta, {patch.member, patch.row + row});
  sums += row / kLanes * kParts;
#pragma GCC unroll 1
  for (int j = 0; j < patch.columns; ++j, sums += PATCH_VECTORS * kParts) {
    Vector<Compute, kCount> values;
    for (int i = 0; i < kCount; ++i) values.at[i] = lane_of(sums, kCount == 1 ? row % kLanes : i);
    output.store(patch.column + j, values, output.addend(patch.column + j));
  }
}

void store(const Step& step, const Region& patch, const Lanes* sums) {
  int row = 0;
#pragma GCC unroll 1
  for (; row + kLanes <= patch.rows; row += kLanes) store_rows<kLanes>(step, patch, row, sums);
#pragma GCC unroll 1
  for (; row < patch.rows; ++row) store_rows<1>(step, patch, row, sums);
}

/// Adds one K step to the first `kVectors` x `kWide` of a patch's sums, which lie as [column][vector][part].
template <int kVectors, int kWide>
__attribute__((noinline)) void multiply(const Step& step, const Lanes* a, PanelOfB b, int columns,
                                        Lanes* kept) {
  const Real* column[kWide];
  for (int j = 0; j < kWide; ++j) column[j] = b.first + least(j, columns - 1) * b.column_stride;
  Lanes sums[kWide][kVectors][kParts] = {};
  const i64 end = step.depth * b.k_stride;
#pragma GCC unroll 2
  for (i64 at = 0; at < end; at += b.k_stride, a += PATCH_VECTORS * kParts) {
#pragma GCC unroll 16
    for (int j = 0; j < kWide; ++j) {
      for (int v = 0; v < kVectors; ++v) {
        sums[j][v][0] += a[v] * column[j][at];
        if constexpr (kComplex) {
          sums[j][v][kParts - 1] += a[PATCH_VECTORS + v] * column[j][at];
          sums[j][v][0] -= a[PATCH_VECTORS + v] * column[j][at + kColumns];
          sums[j][v][kParts - 1] += a[v] * column[j][at + kColumns];
        }
      }
    }
  }
#pragma GCC unroll 16
  for (int j = 0; j < kWide; ++j) {
    for (int i = 0; i < kVectors * kParts; ++i) {
      Lanes& sum = kept[j * PATCH_VECTORS * kParts + i];
      sum = step.first ? sums[j][i / kParts][i % kParts] : sum + sums[j][i / kParts][i % kParts];
    }
  }
}

/// Picks the smallest loop that covers the patch.
template <int kVectors = PATCH_VECTORS>
DEVICE void multiply_patch(const Step& step, const Region& patch, const Lanes* a, PanelOfB b, Lanes* sums) {
  if constexpr (kVectors > 1) {
    if (patch.rows <= (kVectors - 1) * kLanes) return multiply_patch<kVectors - 1>(step, patch, a, b, sums);
  }
  constexpr int kNarrow = kColumns * 2 / 3;
  if constexpr (kVectors == PATCH_VECTORS) {
    if (patch.columns <= kNarrow) return multiply<kVectors, kNarrow>(step, a, b, patch.columns, sums);
  }
  multiply<kVectors, kColumns>(step, a, b, patch.columns, sums);
}

/// Starts the patch's C or D on its way into the cache.
DEVICE void prefetch_output(const Step& step, const Region& patch) {
  const MatrixArg& matrix = is_zero(step.beta) ? step.args.d : step.args.c;
  const Out* column = member_of<const Out>(matrix, patch.member) + patch.row + patch.column * matrix.ld;
  for (int j = 0; j < kColumns; ++j, column += matrix.ld) {
    for (int row = 0; row < kRows; row += 64 / sizeof(Out)) __builtin_prefetch(column + row + kRows - 1);
  }
}

/// `b` is the first panel of B, and the next lies `panel_stride` further.
void sweep(const Step& step, const Region& tile, PanelOfB b, i64 panel_stride, Scratch& scratch) {
  Lanes* sums = scratch.sums;
  for (int column = 0; column < tile.columns; column += kColumns, b.first += panel_stride) {
    for (int row = 0; row < tile.rows; row += kRows) {
      const Region patch{tile.member, tile.row + row, tile.column + column, least(kRows, tile.rows - row),
                         least(kColumns, tile.columns - column)};
      if (step.last) prefetch_output(step, patch);
      multiply_patch(step, patch, reinterpret_cast<const Lanes*>(scratch.a + row * TILE_K * kParts), b, sums);
      if (step.last) store(step, patch, sums);
      if (!step.first || !step.last) sums += kColumns * PATCH_VECTORS * kParts;
    }
  }
}

/// Tiles share D evenly, in whole patches, so that the threads finish together.
DEVICE Region region_of(const KernelArgs& args, unsigned block) {
  const Tile place = tile_of<1, 1>(args, args.first_block + block);
  const auto edge = [](i64 tile, i64 tiles, i64 extent, int patch) {
    return least(extent, (extent + patch - 1) / patch * tile / tiles * patch);
  };
  const i64 row = edge(place.row, args.tiles_m, args.m, kRows);
  const i64 column = edge(place.column, args.tiles_n, args.n, kColumns);
  return {place.member, row, column, static_cast<int>(edge(place.row + 1, args.tiles_m, args.m, kRows) - row),
          static_cast<int>(edge(place.column + 1, args.tiles_n, args.n, kColumns) - column)};
}

HOST_KERNEL(const KernelArgs* arguments, unsigned block, char* memory) {
  const KernelArgs& args = *arguments;
  Scratch& scratch = *reinterpret_cast<Scratch*>(memory);
  const Region tile = region_of(args, block);
  Step step{args, alpha_of(args), value_of(args.beta)};
  const i64 k = is_zero(step.alpha) ? 0 : args.k;
  const i64 steps = most<i64>(1, (k + TILE_K - 1) / TILE_K);
  const i64 depth = ((k + steps - 1) / steps + 3) / 4 * 4;  // Even steps, in whole quads.
  const In* a = k == 0 ? nullptr : member_of<const In>(args.a, tile.member);
  const In* b = k == 0 ? nullptr : member_of<const In>(args.b, tile.member);
  const bool b_in_place = !TRANS_B && kSame<In, Real> && args.b.structure == kGeneral && k != 0;

  for (i64 first_k = 0; !step.last; first_k += depth) {
    step.depth = least(depth, k - first_k);
    step.first = first_k == 0;
    step.last = first_k + depth >= k;
    pack<kRows, false, !TRANS_A>({args.a, a, tile.row, first_k, tile.rows, step.depth}, scratch.a);
    if (b_in_place) {
      const Real* first = reinterpret_cast<const Real*>(b) + first_k + tile.column * args.b.ld;
      sweep(step, tile, {first, 1, args.b.ld}, kColumns * args.b.ld, scratch);
    } else {
      pack<kColumns, true, TRANS_B>({args.b, b, tile.column, first_k, tile.columns, step.depth}, scratch.b);
      sweep(step, tile, {scratch.b, kColumns * kParts, 1}, kColumns * TILE_K * kParts, scratch);
    }
  }
}
