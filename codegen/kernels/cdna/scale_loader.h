// Brings one operand's scales along K into LDS, in step with its lines. A group's share of a step is exactly
// one chunk of FP8, so each line has one scale there, whatever their layout in global memory.
#pragma once

#include "codegen/kernels/cdna/stage.h"
#include "codegen/kernels/common/scales.h"
#include "codegen/kernels/tiled/stage.h"

/// Every thread writes a scale in each round, whether or not there is a line for it.
constexpr int kScaleRoundsA = ScalesA::kAlongK ? (TILE_M + kGroupThreads - 1) / kGroupThreads : 0;
constexpr int kScaleRoundsB = ScalesB::kAlongK ? (TILE_N + kGroupThreads - 1) / kGroupThreads : 0;
constexpr int kScaleBytes = (kScaleRoundsA + kScaleRoundsB) * kGroupThreads * sizeof(float);
static_assert(K_GROUPS * (kStageBytes + kScaleBytes) <= SHARED_BYTES);

/// The address in LDS of a line's scale. They lie behind all stages.
template <bool kIsA>
DEVICE u32 scale_place(u32 line) {
  return lds_start() + K_GROUPS * kStageBytes + group_index() * kScaleBytes +
         ((kIsA ? 0 : kScaleRoundsA) * kGroupThreads + line) * sizeof(float);
}

/// Works as a Loader does. It has no moves if the operand has no such scales.
template <bool kIsA>
class ScaleLoader {
  using Scales = OperandScales<kIsA>;
  static constexpr bool kByBlock = Scales::kKind == ScaleKind::block128;

 public:
  static constexpr int kMoves = kIsA ? kScaleRoundsA : kScaleRoundsB;

  /// The tile's slice of K has `depth` values.
  DEVICE ScaleLoader(const KernelArgs& args, const Tile& tile, int depth) {
    if constexpr (kMoves > 0) {
      const Scales scales(args, tile.member);
      const u32 stride = kByBlock ? 1 : scales.ld;
      step_bytes_ = K_GROUPS * stride * sizeof(float);
      first_ = scales.first + (tile.k_begin / kScaleChunk + group_index()) * stride;
      steps_ = (depth - group_index() * kScaleChunk + kStepDepth - 1) / kStepDepth;
#pragma unroll
      for (int i = 0; i < kMoves; ++i) {
        const u32 line = line_of(args, tile, thread_in_group() + i * kGroupThreads);
        from_[i] = kept(static_cast<u32>((kByBlock ? line / kScaleChunk * scales.ld : line) * sizeof(float)));
      }
      to_ = kept(scale_place<kIsA>(thread_in_group()));
    }
  }

  DEVICE void load_first(int step) {
    aim(step);
#pragma unroll
    for (int i = 0; i < kMoves; ++i) held_[i] = load_float_from_buffer(buffer_, from_[i]);
  }

  /// Steps never count down here. The scales of a chunk beyond K are not read, and count as zero.
  DEVICE void aim(u32 step, bool = true) {
    if constexpr (kMoves > 0) {
      buffer_ = {reinterpret_cast<const char*>(first_) + u64{step} * step_bytes_,
                 step < steps_ ? kAnyOffset : 0};
    }
  }

  template <int kMove>
  DEVICE void move() {
    in_lds<float>(to_ + kMove * kGroupThreads * sizeof(float)) = held_[kMove];
    held_[kMove] = load_float_from_buffer(buffer_, from_[kMove]);
  }

 private:
  /// No power of two, which the compiler would choose by a shift in the vector unit.
  static constexpr u32 kAnyOffset = 0x7FFFFFFC;

  /// Lines beyond the edge repeat the last.
  static DEVICE u32 line_of(const KernelArgs& args, const Tile& tile, u32 in_tile) {
    if (kIsA && kGated) return gated_row(args, tile, in_tile);
    return least<u32>((kIsA ? tile.row : tile.column) + in_tile, (kIsA ? args.m : args.n) - 1);
  }

  const float* first_;
  u32 step_bytes_;
  u32 steps_;  ///< In which this group has a chunk.
  BufferRange buffer_;
  u32 from_[most(kMoves, 1)], to_;
  float held_[most(kMoves, 1)];
};
