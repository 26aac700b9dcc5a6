// The main loop for TF32 from one FP16 piece (see split.hip).
//
// Each chunk of a line has its own scale, a power of two. The sums stay in the matrix unit for all of K, in
// the units of the chunk at hand. After a chunk they are multiplied, exactly, by a factor of their row and
// one of their column, which takes them to the next chunk's units or, at the end, to true ones. The warps
// beside the producer's work these factors out, and add them to the chunk's last stage.
#pragma once

#include "codegen/kernels/wgmma/load.h"
#include "codegen/kernels/wgmma/step.h"

constexpr int kStepsPerChunk = CHUNK / kStepK, kLinesOfTile = TILE_M + TILE_N;

/// What a warp's factors call for. It follows them in the stage.
enum Remedy : u32 { kRescale = 1, kGuard = 2 };
DEVICE Vector<u32, 4>& remedies_in(const Stage& stage) {
  return *reinterpret_cast<Vector<u32, 4>*>(stage.scales() + kLinesOfTile);
}

/// Follows one line through its chunks.
class LineUnit {
 public:
  LineUnit() = default;
  /// `scale` is null for a line that does not exist.
  DEVICE LineUnit(const float* scale, int ld)
      : scale_(scale), ld_(ld), next_(scale == nullptr ? 0 : *scale) {}

  /// Starts the load of the scale after this chunk's, if there is one.
  DEVICE void begin_chunk(bool is_last) {
    present_ = next_;
    if (scale_ != nullptr && !is_last) next_ = *(scale_ += ld_);
  }

  /// Negative if the present chunk has lost bits, and 0 while the line has been all zeros.
  DEVICE float factor(bool is_last) {
    if (present_ != 0) unit_ = fabsf(present_);
    if (present_ != 0) least_unit_ = fminf(least_unit_, unit_);
    const float next_unit = is_last ? 1 : next_ != 0 ? fabsf(next_) : unit_;
    const float ratio = unit_ * bit_cast<float>(0x7F000000 - bit_cast<u32>(next_unit));
    // In units that much larger, an earlier chunk's sums could underflow. NaN has them redone.
    if (!is_last && next_unit > least_unit_ * 0x1p38F) return bit_cast<float>(~0U);
    return present_ < 0 ? -ratio : ratio;
  }

 private:
  const float* scale_;
  int ld_;
  float next_, present_ = 0, unit_ = 0, least_unit_ = 0x1p127F;
};

DEVICE LineUnit unit_of_line(const KernelArgs& args, const PrepassArgs& pieces, const Tile& tile, int line) {
  const bool of_b = line >= TILE_M;
  const CopyArg& copy = of_b ? pieces.b : pieces.a;
  const int lines = of_b ? args.n : args.m, index = of_b ? tile.column + line - TILE_M : tile.row + line;
  const int ld = lines * (copy.stride != 0 ? args.batch : 1);
  const float* scale = in_workspace<float>(args, copy.scales) + tile.k_begin / CHUNK * ld +
                       (copy.stride != 0 ? tile.member * lines : 0) + index;
  return {line < kLinesOfTile && index < lines ? scale : nullptr, ld};
}

DEVICE void produce_scales(const KernelArgs& args, const PrepassArgs& pieces, u32 shared, int warp,
                           Needs needs) {
  constexpr int kThreads = kScaleWarps * 32, kShare = (kLinesOfTile + kThreads - 1) / kThreads;
  const int lane = thread_id() % 32, first_line = warp * 32 + lane;
  Stage stage{shared};
  const auto hand_on = [&] {
    sync_wave();
    if (lane == 0) arrive(stage.full());
    stage.next();
  };
  for_each_own_tile(args, first_tile_if_known(args), [&](const Tile& tile) {
    if (!needs.product) return stage.await_empty(), hand_on();
    LineUnit units[kShare];
#pragma unroll
    for (int i = 0; i < kShare; ++i) units[i] = unit_of_line(args, pieces, tile, first_line + i * kThreads);
#pragma unroll 1
    for (int steps = steps_of(tile); steps > 0; steps -= kStepsPerChunk) {
      const bool is_last = steps <= kStepsPerChunk;
#pragma unroll
      for (LineUnit& unit : units) unit.begin_chunk(is_last);
#pragma unroll 1
      for (int step = 1; step < least(steps, kStepsPerChunk); ++step) stage.await_empty(), hand_on();
      u32 remedies = 0;
      float factors[kShare];
#pragma unroll
      for (int i = 0; i < kShare; ++i) {
        factors[i] = units[i].factor(is_last);
        if (first_line + i * kThreads < kLinesOfTile)
          remedies |= (factors[i] != 1 ? kRescale : 0) | (factors[i] < 0 ? kGuard : 0);
      }
      stage.await_empty();
#pragma unroll
      for (int i = 0; i < kShare; ++i) {
        if (first_line + i * kThreads < kLinesOfTile) stage.scales()[first_line + i * kThreads] = factors[i];
      }
      remedies_in(stage).at[warp] = __reduce_or_sync(~0U, remedies);
      hand_on();
    }
  });
}

/// Calls `visit(sum, row's factor, column's factor)`.
DEVICE void for_each_sum(const Stage& stage, int group, int slab, Sums& sums, auto visit) {
  const float of_row[2] = {stage.scales()[Sums::row(group, 2 * slab)],
                           stage.scales()[Sums::row(group, 2 * slab + 1)]};
#pragma unroll
  for (int j = 0; j < Sums::kColumns; j += 2) {
    const Vector<float, 2> of_column = load_vector<2>(stage.scales() + TILE_M + Sums::column(j));
#pragma unroll
    for (int e = 0; e < 4; ++e)
      visit(sums.real_at(2 * slab + e / 2, j + e % 2), of_row[e / 2], of_column.at[e % 2]);
  }
}

DEVICE u32 remedies_of(const Stage& stage) {
  const Vector<u32, 4> of_warps = remedies_in(stage);
  return __shfl_sync(~0U, of_warps.at[0] | of_warps.at[1] | of_warps.at[2], 0);
}

/// Lines that have lost bits add an error below 1/2 to a chunk's sum, in its units. Against sums above 2^16,
/// those of all chunks take half of what an FP32 dot product's bound allows; smaller ones get redone.
DEVICE void end_chunk(const Stage& stage, u32 remedies, int group, int slab, Sums& sums) {
  pin(sums.slabs[slab]);
  if ((remedies & kGuard) != 0) {
    for_each_sum(stage, group, slab, sums, [](float& sum, float row, float column) {
      if (fminf(row, column) < 0 && row != 0 && column != 0 && fabsf(sum) < 0x1p16F)
        sum = bit_cast<float>(~0U);
    });
  }
  if ((remedies & kRescale) != 0) {
    for_each_sum(stage, group, slab, sums,
                 [](float& sum, float row, float column) { sum *= fabsf(row * column); });
  }
  pin(sums.slabs[slab]);
  if (slab < kSlabs - 1) return;
  sync_wave();
  stage.release();
}

/// While this warpgroup ends a chunk, the other keeps the matrix unit busy.
DEVICE void multiply_one_slab(int steps, int group, Stage& stage, Sums& sums, auto last) {
  const auto issue = [&](const Stage& full, int slice, bool) {
    multiply_slice(full, slice, group, sums, true);
  };
#pragma unroll 1
  for (; steps > 0; steps -= kStepsPerChunk) {
    WgmmaChain chunk(stage);
    chunk.multiply(true, issue);
#pragma unroll 1
    for (int step = 1; step < least(steps, kStepsPerChunk); ++step) chunk.multiply(false, issue);
    if (steps <= kStepsPerChunk) last();
    const Stage& drained = chunk.drained();
    end_chunk(drained, remedies_of(drained), group, 0, sums);
  }
}

/// Each slab ends its chunk while the other is multiplied, as with PINGPONG the unit has no other work.
DEVICE void multiply_two_slabs(int steps, int group, Stage& stage, Sums& sums, auto last) {
  // The shuffles keep the ring in uniform registers.
  stage.index = __shfl_sync(~0U, stage.index, 0);
  stage.parity = __shfl_sync(~0U, stage.parity, 0);
  Stage previous = stage;
  const auto start = [&](int slab) {
    if (slab == 0) stage.await_full();
    wgmma_fence();
#pragma unroll
    for (int slice = 0; slice < kSlicesPerStep; ++slice)
      multiply_slice(stage, slice, group, slab, sums, true);
    wgmma_commit();
    if (slab == 0) return;
    previous = stage;
    stage.next();
  };
  const auto next_step = [&] {
    start(0);
    wgmma_wait<1>();
    previous.release();
    start(1);
  };
  start(0);
  start(1);
#pragma unroll 1
  for (; steps > kStepsPerChunk; steps -= kStepsPerChunk) {
    // Past a loop, ptxas would lose track of which slab is in flight, and run the wgmmas one by one.
#pragma unroll
    for (int step = 1; step < kStepsPerChunk; ++step) next_step();
    const u32 remedies = remedies_of(previous);
#pragma unroll
    for (int slab = 0; slab < kSlabs; ++slab) {
      wgmma_wait<1>();
      end_chunk(previous, remedies, group, slab, sums);
      start(slab);
    }
  }
#pragma unroll 1
  for (; steps > 1; --steps) next_step();
  last();
  const u32 remedies = remedies_of(previous);
  wgmma_wait<0>();
#pragma unroll
  for (int slab = 0; slab < kSlabs; ++slab) end_chunk(previous, remedies, group, slab, sums);
}

/// As in multiply.h. Sums that the piece could not hold come out not finite.
DEVICE void multiply(const KernelArgs&, const PrepassArgs&, const Tile& tile, int group, Stage& stage,
                     Sums& sums, auto /*early*/, auto last) {
  sums = {};
#pragma unroll
  for (Accumulator& slab : sums.slabs) pin(slab);
  if constexpr (kSlabs == 1) {
    multiply_one_slab(steps_of(tile), group, stage, sums, last);
  } else {
    multiply_two_slabs(steps_of(tile), group, stage, sums, last);
  }
}
