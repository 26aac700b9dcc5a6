// The main loop for FP32 from FP16 pieces (see split.hip): three products for each step.
//
// The matrix unit truncates as it adds, so it only ever sums one chunk of K. Each chunk is then scaled back
// and drained into the totals with ordinary rounding.
#pragma once

#include "codegen/kernels/common/operands.h"
#include "codegen/kernels/wgmma/step.h"

static_assert(kSlabs == 1);
constexpr int kStepsPerChunk = CHUNK / kStepK;
constexpr float kLowPieceWeight = 0x1p-11F;

/// The scales of this thread's rows and of the tile's columns, chunk by chunk.
class Scales {
 public:
  DEVICE Scales(const KernelArgs& args, const PrepassArgs& pieces, const Tile& tile, int group) {
    const bool batched_a = pieces.a.stride != 0, batched_b = pieces.b.stride != 0;
    lines_a_ = args.m * (batched_a ? args.batch : 1);
    lines_b_ = args.n * kParts * (batched_b ? args.batch : 1);
    const i64 chunk = tile.k_begin * kParts / CHUNK;
    a_ = in_workspace<float>(args, pieces.a.scales) + chunk * lines_a_ +
         (batched_a ? tile.member * args.m : 0) + tile.row + Sums::first_row(group);
    b_ = in_workspace<float>(args, pieces.b.scales) + chunk * lines_b_ +
         ((batched_b ? tile.member * args.n : 0) + tile.column) * kParts;
    rows_left_ = product_rows(args) - tile.row - Sums::first_row(group);
    columns_left_ = (args.n - tile.column) * kParts;
  }

  /// Starts the loads for the next chunk.
  DEVICE void fetch() {
#pragma unroll
    for (int i = 0; i < 2; ++i) of_row[i] = Sums::row(0, i) < rows_left_ ? a_[Sums::row(0, i)] : 0;
#pragma unroll
    for (int i = 0; i < kPerLane; ++i) {
      const int column = 32 * i + thread_id() % 32;
      fetched_[i] = column < columns_left_ ? b_[column] : 0;
    }
    a_ += lines_a_;
    b_ += lines_b_;
  }

  /// Hands the columns' scales round the warp. Pair 4g of the result is for this thread's columns of group g.
  DEVICE const Vector<float, 2>* share() const {
    float* shared = reinterpret_cast<float*>(shared_memory() + kScalesOffset) + thread_id() / 32 * 128;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kPerLane; ++i) shared[32 * i + thread_id() % 32] = fetched_[i];
    __syncwarp();
    return reinterpret_cast<const Vector<float, 2>*>(shared) + thread_id() % 4;
  }

  /// Whether a line in this warp's part of the chunk has lost bits.
  DEVICE bool any_lossy() const {
    float lowest = fminf(of_row[0], of_row[1]);
#pragma unroll
    for (const float scale : fetched_) lowest = fminf(lowest, scale);
    return __any_sync(~0U, lowest < 0);
  }

  float of_row[2];

 private:
  static constexpr int kPerLane = (TILE_N + 31) / 32;
  static_assert(32 * kPerLane <= 128);

  const float *a_, *b_;
  int lines_a_, lines_b_, rows_left_, columns_left_;
  float fetched_[kPerLane];
};

/// In scaled units, a lossy line adds an error below 2^-13 to a chunk's sum. Against a sum above 2^14 / K
/// that is an eighth of the error bound at most; smaller sums become NaN, so that they get redone.
DEVICE void mark_for_redo(Accumulator& high, const float (&of_row)[2], const Vector<float, 2>* of_columns,
                          i64 k) {
  const float doubtful = __fdividef(0x1p14F, k);
#pragma unroll
  for (int i = 0; i < TILE_N / 2; ++i) {
    const float row = of_row[i / 2 % 2], column = of_columns[i / 4 * 4].at[i % 2];
    if (fminf(row, column) < 0 && row != 0 && column != 0 && fabsf(high[i]) < doubtful)
      high[i] = bit_cast<float>(~0U);
  }
}

/// As in multiply.h. Sums that the pieces could not hold come out not finite.
DEVICE void multiply(const KernelArgs& args, const PrepassArgs& pieces, const Tile& tile, int group,
                     Stage& stage, Sums& sums, auto /*early*/, auto /*last*/) {
  Scales scales(args, pieces, tile, group);
  sums = {};
  Accumulator high, low, &total = sums.slabs[0];
  const auto issue = [&](const Stage& full, int slice, bool add) {
    const u32 offset = Sums::first_row(group) * kLineBytes;
    const auto a = [&](int plane) { return TileA::descriptor(full.a(plane) + offset, slice); };
    const auto b = [&](int plane) { return TileB::descriptor(full.b(plane), slice); };
    wgmma<false, false>(low, a(1), b(0), add);
    wgmma<false, false>(high, a(0), b(0), add);
    wgmma<false, false>(low, a(0), b(1), true);
  };

#pragma unroll 1
  for (int steps = steps_of(tile); steps > 0; steps -= kStepsPerChunk) {
    scales.fetch();
    WgmmaChain chunk_steps(stage);
    chunk_steps.multiply(true, issue);
#pragma unroll 1
    for (int step = 1; step < least(steps, kStepsPerChunk); ++step) chunk_steps.multiply(false, issue);
    const Vector<float, 2>* of_columns = scales.share();
    const bool lossy = scales.any_lossy();
    chunk_steps.finish();
    pin(high);
    pin(low);
    if (lossy) mark_for_redo(high, scales.of_row, of_columns, args.k);
#pragma unroll
    for (int g = 0; g < TILE_N / 8; ++g) {
      const Vector<float, 2> of_column = of_columns[4 * g];
#pragma unroll
      for (int i = 4 * g; i < 4 * g + 4; ++i) {
        const float chunk = multiply_add(low[i], kLowPieceWeight, high[i]) * fabsf(of_column.at[i % 2]);
        total[i] = multiply_add(chunk, fabsf(scales.of_row[i / 2 % 2]), total[i]);
      }
    }
  }
}
