// GEMM on the host. A block owns one tile of D. For each K step it packs A, which then stays in the
// second-level cache, and sweeps it past each narrow panel of B, which stays in the first; a patch of sums is
// in registers.

#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/cpu/panels.h"

constexpr int kRows = PATCH_VECTORS * kLanes;
constexpr int kColumns = 6;

/// A step's packed operands, and the sums of the steps before it, strip by strip.
struct Scratch {
  Real a[TILE_M * TILE_K * kParts];
  Real b[TILE_N * TILE_K * kParts];
  Lanes sums[TILE_M * TILE_N * kParts / kLanes];
};

/// The outputs of one block, or of one strip.
struct Area {
  i64 member, row, column;
  int rows, columns;
};

/// With swiglu, the rows that the gates multiply are packed below them, from the next whole patch on.
DEVICE int first_up_line(const Area& area) { return kGated ? (area.rows + kRows - 1) / kRows * kRows : 0; }
static_assert(!kGated || TILE_M % (2 * kRows) == 0);

/// A panel of B, packed or in place: element (k, j) is `first[k * k_stride + j * column_stride]`.
struct PanelOfB {
  const Real* first;
  i64 k_stride, column_stride;
};

/// What all patches of a K step share.
struct Step {
  const KernelArgs& args;
  Epilogue epilogue;
  int depth;
  bool first, last;
};

/// A strip is the height of the tile and one panel of B wide. Its sums lie as [column][part][row].
constexpr int kStripVectors = kColumns * kParts * TILE_M / kLanes;

template <class T>
DEVICE T* corner_of(const MatrixArg& matrix, const Area& area) {
  return member_of<T>(matrix, area.member) + area.row + area.column * matrix.ld;
}

DEVICE Lanes load(const void* from) {
  Lanes lanes;
  __builtin_memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

constexpr bool kStoresVectors = kSame<Out, Real> && kActivation == ActivationKind::none && !AUX &&
                                !ScalesA::kInEpilogue && !ScalesB::kInEpilogue;

/// Stores whole vectors. Returns how many rows it wrote.
template <class T>
DEVICE int store_vectors(const Step& step, const Area& strip, const T* sums) {
  const KernelArgs& args = step.args;
  const Epilogue epilogue = step.epilogue;
  const i64 first_bias = (kGrouped ? strip.member * args.m : 0) + strip.row;
  const T* bias = args.bias == nullptr ? nullptr : static_cast<const T*>(args.bias) + first_bias;
  const T* c = epilogue.reads_c() ? corner_of<const T>(args.c, strip) : nullptr;
  T* d = corner_of<T>(args.d, strip);
  const int rows = strip.rows / kLanes * kLanes;
  for (int j = 0; j < strip.columns; ++j, d += args.d.ld, sums += TILE_M) {
    const T* old = c == nullptr ? nullptr : c + j * args.c.ld;
    for (int i = 0; i < rows; i += kLanes) {
      auto addend = bias == nullptr ? Lanes{} : load(bias + i);
      if (old != nullptr) addend = epilogue.addend(load(old + i), addend);
      const Lanes result = epilogue.finish(load(sums + i), addend);
      __builtin_memcpy(d + i, &result, sizeof result);
    }
  }
  return rows;
}

#if WITH_FUSION
template <class T>
void store_gated(const Step& step, const Area& strip, const T* sums) {
  for (int row = 0; row < strip.rows; ++row) {
    const OutputRows<1> gate(step.args, step.epilogue, {strip.member, strip.row + row});
    const OutputRows<1> up(step.args, step.epilogue, {strip.member, strip.row + row + step.args.m / 2});
    for (int j = 0; j < strip.columns; ++j) {
      const T* sum = sums + j * TILE_M + row;
      gate.store_gated(strip.column + j, {sum[0]}, up, {sum[first_up_line(strip)]});
    }
  }
}
#endif

template <class T = Out>
void store(const Step& step, const Area& strip, const Real* sums) {
#if WITH_FUSION
  if constexpr (kGated) return store_gated(step, strip, sums);
#endif
  int row = 0;
#if WITH_TRIANGLE
  if (side_of_diagonal(step.args.d.structure, strip.row, strip.rows, strip.column, strip.columns) > 0)
#endif
    if constexpr (kStoresVectors) row = store_vectors<T>(step, strip, sums);
  for (; row < strip.rows; ++row) {
    const OutputRows<1> output(step.args, step.epilogue, {strip.member, strip.row + row});
    for (int j = 0; j < strip.columns; ++j) {
      const Real* parts = sums + j * kParts * TILE_M + row;
      const Acc sum = make_number(parts[0], parts[(kParts - 1) * TILE_M]);
      output.store(strip.column + j, {sum}, output.addend(strip.column + j));
    }
  }
}

/// Adds one K step to a patch of `kVectors` x `kWide` sums.
template <int kVectors, int kWide>
DEVICE void multiply(const Step& step, const Lanes* a, const Real* const* b, i64 k_stride, Lanes* kept) {
  Lanes sums[kWide][kParts][kVectors] = {};
  const auto add = [&](const Lanes* a, i64 at) __attribute__((always_inline)) {
    for (int j = 0; j < kWide; ++j) {
      for (int v = 0; v < kVectors; ++v) {
        sums[j][0][v] += a[v] * b[j][at];
        if constexpr (kComplex) {
          sums[j][kParts - 1][v] += a[PATCH_VECTORS + v] * b[j][at];
          sums[j][0][v] -= a[PATCH_VECTORS + v] * b[j][at + kColumns];
          sums[j][kParts - 1][v] += a[v] * b[j][at + kColumns];
        }
      }
    }
  };
  constexpr int kPerK = PATCH_VECTORS * kParts;
  const i64 end = step.depth * k_stride;
  if (step.args.k_order < 0) {
    for (int k = step.depth - 1; k >= 0; --k) add(a + k * kPerK, k * k_stride);
  } else {
#pragma GCC unroll 2
    for (i64 at = 0; at < end; at += k_stride, a += kPerK) add(a, at);
  }
  const bool first = step.first;
#pragma GCC unroll 32
  for (int i = 0; i < kWide * kParts * kVectors; ++i) {
    const Lanes sum = sums[i / kVectors / kParts][i / kVectors % kParts][i % kVectors];
    Lanes& total = kept[i / kVectors * (TILE_M / kLanes) + i % kVectors];
    total = first ? sum : total + sum;
  }
}

/// Whole patches, then single vectors. Columns beyond the edge repeat the last one, and are never stored.
template <int kWide>
__attribute__((noinline)) void multiply_strip(const Step& step, const Area& strip, const Real* packed_a,
                                              const PanelOfB& b, Lanes* sums) {
  const Real* columns[kWide];
  for (int j = 0; j < kWide; ++j) columns[j] = b.first + least(j, strip.columns - 1) * b.column_stride;
  const MatrixArg& output = step.epilogue.reads_c() ? step.args.c : step.args.d;
  const Out* corner = corner_of<const Out>(output, strip);

  const Lanes* a = reinterpret_cast<const Lanes*>(packed_a);
  const int rows = first_up_line(strip) + strip.rows;
  int row = 0;
  for (; row + kRows - kLanes < rows; row += kRows, a += PATCH_VECTORS * kParts * TILE_K) {
    for (int j = 0; step.last && j < kWide; ++j) {
      for (int i = 0; i < kRows; i += 64 / sizeof(Out)) __builtin_prefetch(corner + j * output.ld + row + i);
    }
    multiply<PATCH_VECTORS, kWide>(step, a, columns, b.k_stride, sums + row / kLanes);
  }
#pragma GCC unroll 1
  for (; row < rows; row += kLanes, ++a)
    multiply<1, kWide>(step, a, columns, b.k_stride, sums + row / kLanes);
}

/// `b` is the first panel of B, and the next lies `panel_stride` further.
void sweep(const Step& step, const Area& tile, PanelOfB b, i64 panel_stride, Scratch& scratch) {
  constexpr int kNarrow = kColumns * 2 / 3;
  Lanes* sums = scratch.sums;
  for (int column = 0; column < tile.columns; column += kColumns, b.first += panel_stride) {
    const Area strip{tile.member, tile.row, tile.column + column, tile.rows,
                     least(kColumns, tile.columns - column)};
#if WITH_TRIANGLE
    if (side_of_diagonal(step.args.d.structure, strip.row, strip.rows, strip.column, strip.columns) < 0)
      continue;
#endif
    (strip.columns <= kNarrow ? multiply_strip<kNarrow> : multiply_strip<kColumns>)(step, strip, scratch.a, b,
                                                                                    sums);
    if (step.last) store(step, strip, reinterpret_cast<const Real*>(sums));
    if (!step.first || !step.last) sums += kStripVectors;
  }
}

#if WITH_TRIANGLE
constexpr bool kSharesEvenly = false;
#else
constexpr bool kSharesEvenly = !kGrouped && !kGated;
#endif

DEVICE Area area_of_tile(const KernelArgs& args, const Tile& tile) {
  constexpr int kLinesOfOutput = kGated ? 2 : 1;
  return {tile.member, tile.row / kLinesOfOutput, tile.column,
          static_cast<int>(least<i64>(TILE_M, args.m - tile.row) / kLinesOfOutput),
          static_cast<int>(least<i64>(TILE_N, end_of_columns(args, tile) - tile.column))};
}

/// Tiles share D evenly, in whole patches, so that the threads finish together. `place` counts in tiles.
DEVICE Area even_share(const KernelArgs& args, const Tile& place) {
  const auto edge = [](i64 tile, i64 tiles, i64 extent, int patch) {
    return least(extent, (extent + patch - 1) / patch * tile / tiles * patch);
  };
  const i64 row = edge(place.row, args.tiles_m, args.m, kRows);
  const i64 column = edge(place.column, args.tiles_n, args.n, kColumns);
  return {place.member, row, column, static_cast<int>(edge(place.row + 1, args.tiles_m, args.m, kRows) - row),
          static_cast<int>(edge(place.column + 1, args.tiles_n, args.n, kColumns) - column)};
}

/// A slice of K is a plain product whose D is its part of the partial sums.
DEVICE KernelArgs for_slice(KernelArgs args, const Tile& place) {
  if (args.partials == nullptr) return args;
  args.d = {partials_of(args, place.slice, {0, 0}), args.m, args.m * args.n};
  args.alpha = {nullptr, is_zero(alpha_of(args)) ? 0.0 : 1.0};
  args.beta = {};
  args.bias = nullptr;
  return args;
}

HOST_KERNEL(const KernelArgs* arguments, unsigned block, char* memory) {
  const u32 item = arguments->first_block + block;
  const Tile place =
      kSharesEvenly ? tile_of<1, 1>(*arguments, item) : tile_of<TILE_M, TILE_N>(*arguments, item);
  const KernelArgs args = for_slice(*arguments, place);
  Scratch& scratch = *reinterpret_cast<Scratch*>(memory);
  const Area tile = kSharesEvenly ? even_share(args, place) : area_of_tile(args, place);
  if (kGrouped && tile.columns <= 0) return;
  Step step{args, epilogue_of(args)};
  const i64 k = is_zero(step.epilogue.alpha) ? 0 : place.k_end - place.k_begin;
  const i64 steps = most<i64>(1, (k + TILE_K - 1) / TILE_K);
  const i64 depth = ((k + steps - 1) / steps + 3) / 4 * 4;  // Even steps, in whole quads.
  const In* a = k == 0 ? nullptr : member_of<const In>(args.a, tile.member);
  const InB* b = k == 0 ? nullptr : member_of<const InB>(args.b, tile.member);
  const bool b_in_place = !TRANS_B && kSame<In, Real> && args.b.structure == kGeneral && k != 0;

  for (i64 done = 0; !step.last; done += depth) {
    const i64 first_k = place.k_begin + done;
    step.depth = least(depth, k - done);
    step.first = done == 0;
    step.last = done + depth >= k;
    const auto pack_rows = [&](i64 first_row, Real* panels) {
      pack<kRows, false, !TRANS_A, In>({args.a, a, first_row, first_k, tile.rows, step.depth},
                                       ScalesA(args, tile.member), panels);
    };
    pack_rows(tile.row, scratch.a);
    if (kGated) pack_rows(tile.row + args.m / 2, scratch.a + first_up_line(tile) * TILE_K);
    if (b_in_place) {
      const Real* first = reinterpret_cast<const Real*>(b) + first_k + tile.column * args.b.ld;
      sweep(step, tile, {first, 1, args.b.ld}, kColumns * args.b.ld, scratch);
    } else {
      pack<kColumns, true, TRANS_B, InB>({args.b, b, tile.column, first_k, tile.columns, step.depth},
                                         ScalesB(args), scratch.b);
      sweep(step, tile, {scratch.b, kColumns * kParts, 1}, kColumns * TILE_K * kParts, scratch);
    }
  }
}
