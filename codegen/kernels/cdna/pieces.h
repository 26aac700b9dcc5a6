// FP32 from FP16 pieces (see split.hip). A row of the stage holds 32 high pieces and then their 32 low ones,
// and a step makes three products of them. For TF32 it holds 64 high ones, and a step makes one.
// docs/precision.md derives the error bound.
//
// The matrix unit drops bits as it adds, so it only ever sums one chunk of K. Each chunk is then scaled back
// and drained into the totals with ordinary rounding.
#pragma once

#include "codegen/kernels/cdna/sums.h"
#include "codegen/kernels/common/epilogue.h"
#include "solutiondb/prepass_args.h"

constexpr int kPiecesOfValue = kTwoPieces ? 2 : 1;

/// A tile's part of one operand, as the pre-pass left it.
template <class S>
class Pieces {
 public:
  /// The tile starts at line `first` of `lines`.
  DEVICE Pieces(const KernelArgs& args, const CopyArg& copy, const Tile& tile, i64 first, i64 lines)
      : all_lines_(lines * (copy.stride != 0 ? args.batch : 1)) {
    const i64 line = (copy.stride != 0 ? tile.member * lines : 0) + first;
    values = {in_workspace<f16>(args, copy.start) + line * copy.ld + kPiecesOfValue * tile.k_begin,
              static_cast<int>(copy.ld), static_cast<int>(least<i64>(lines - first, S::kLines))};
    scales_ = in_workspace<float>(args, copy.scales) + tile.k_begin / TILE_K * all_lines_ + line;
  }

  /// Of a line in the current chunk.
  DEVICE float scale(u32 line) const { return scales_[least<u32>(line, values.count - 1)]; }
  DEVICE void next_chunk() { scales_ += all_lines_; }

  Lines values;

 private:
  const float* scales_;
  i64 all_lines_;
};

/// The main loop's Product for one chunk. Of two pieces, set 0 has A's high and B's low ones, and set 1 the
/// others.
struct ChunkSums {
  template <int kNth>
  DEVICE void multiply(const Fragments (&sets)[2]) {
    constexpr int kProduct = kNth / kMfmasPerSet;
    if constexpr (kTwoPieces) {
      multiply_nth<kNth % kMfmasPerSet>(kProduct == 1 ? high : low, sets[kProduct / 2],
                                        sets[(kProduct + 1) / 2]);
    } else {
      multiply_nth<kNth % kMfmasPerSet>(high, sets[kProduct], sets[kProduct]);
    }
  }

  Patch high = {}, low = {};
};

/// The scales of a lane's rows and columns in one chunk.
class Scales {
 public:
  DEVICE Scales(const Pieces<SideA>& a, const Pieces<SideB>& b, u32 first_row, u32 first_column) {
#pragma unroll
    for (int i = 0; i < 4 * kAtomsM; ++i) of_row_[i] = a.scale(first_row + i / 4 * kAtom + i % 4);
#pragma unroll
    for (int j = 0; j < kAtomsN; ++j) of_column_[j] = b.scale(first_column + j * kAtom);
  }

  /// A negative scale marks a line that has lost bits. In scaled units, that adds an error below 2^-13 to a
  /// chunk's sum. Against a sum above 2^14 / K it is an eighth of the error bound at most; smaller sums
  /// become NaN. Without the low piece, both figures are 2^11 times as large.
  DEVICE void mark_for_redo(ChunkSums& chunk, i64 k) const {
    float lowest = 0;
    for (const float scale : of_row_) lowest = __builtin_fminf(lowest, scale);
    for (const float scale : of_column_) lowest = __builtin_fminf(lowest, scale);
    if (!any_lane(lowest < 0)) return;
    const float doubtful = (kTwoPieces ? 0x1p14F : 0x1p25F) / static_cast<int>(k);
    for_each_sum([&](int i, int j, int sum, float row, float column) INLINED {
      const float high = chunk.high[i][j][sum];
      const bool is_lossy = ((row < 0) | (column < 0)) & (row != 0) & (column != 0);
      chunk.high[i][j][sum] = is_lossy & (__builtin_fabsf(high) < doubtful) ? bit_cast<float>(~0U) : high;
    });
  }

  DEVICE void drain(const ChunkSums& chunk, Patch& totals) const {
    constexpr float kLowPieceWeight = 0x1p-11F;
    for_each_sum([&](int i, int j, int sum, float row, float column) INLINED {
      const float high = chunk.high[i][j][sum];
      const float whole = kTwoPieces ? multiply_add(chunk.low[i][j][sum], kLowPieceWeight, high) : high;
      totals[i][j][sum] =
          multiply_add(whole * __builtin_fabsf(column), __builtin_fabsf(row), totals[i][j][sum]);
    });
  }

 private:
  DEVICE void for_each_sum(auto visit) const {
#pragma unroll
    for (int j = 0; j < kAtomsN; ++j) {
#pragma unroll
      for (int i = 0; i < 4 * kAtomsM; ++i) visit(i / 4, j, i % 4, of_row_[i], of_column_[j]);
    }
  }

  float of_row_[4 * kAtomsM], of_column_[kAtomsN];
};

DEVICE void multiply_pieces(const KernelArgs& args, const PrepassArgs& copies, const Tile& tile,
                            GuardedSums& totals) {
  constexpr int kStepsPerChunk = kPiecesOfValue * TILE_K / kStepDepth;
  Pieces<SideA> a(args, copies.a, tile, tile.row, args.m);
  Pieces<SideB> b(args, copies.b, tile, tile.column, args.n);
  const u32 first_row = SideA::wave_row() + sum_row(lane_index(), 0),
            first_column = SideB::wave_row() + sum_column(lane_index());
  // The pre-pass has filled the last step with zeros.
  const u32 steps = (kPiecesOfValue * (tile.k_end - tile.k_begin) + kStepDepth - 1) / kStepDepth;
  MainLoop loop(args, tile, a.values, b.values, uniform(steps) * kStepDepth, 0);
#pragma unroll 1
  do {
    const Scales scales(a, b, first_row, first_column);
    ChunkSums chunk;
    loop.run(chunk, uniform(most(loop.steps_left() - kStepsPerChunk, 0)));
    scales.mark_for_redo(chunk, args.k);
    scales.drain(chunk, totals.patch);
    a.next_chunk();
    b.next_chunk();
  } while (loop.steps_left() > 0);
}
