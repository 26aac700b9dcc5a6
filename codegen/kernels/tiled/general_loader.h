// Loader's job, slowly, for any operand at all: 64-bit extents, symmetric and Hermitian storage. It also
// conjugates, widens bytes, and applies the scales that change along K.
#pragma once

#include "codegen/kernels/common/scales.h"
#include "codegen/kernels/tiled/loader.h"

template <class Source, class Layout>
class GeneralLoader {
 public:
  DEVICE GeneralLoader(const KernelArgs& args, const Tile& tile, Staged* stage, bool reads)
      : stage_(stage),
        matrix_(Source::matrix(args)),
        member_(in_global_memory(reads ? member_of<const Element>(matrix_, tile.member) : nullptr)),
        scales_(args, tile.member),
        lines_(kIsA ? args.m : args.n),
        k_(tile.k_begin),
        k_end_(reads ? tile.k_end : 0) {
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      line_[i] =
          kIsA && kGated ? gated_row(args, tile, line_of(i)) : (kIsA ? tile.row : tile.column) + line_of(i);
    }
  }

  DEVICE void skip(Index steps) { k_ += steps * TILE_K; }
  DEVICE void start_last(int) { fetch({true, 0}); }
  DEVICE void copy(Turn, int, int) {}

  DEVICE void fetch(Turn turn) {
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      const i64 line = line_[i], k = k_ + depth_of(i);
      const bool exists = turn.exists && line < lines_ && k < k_end_;
      held_[i] = exists ? element_of(matrix_, member_, kIsA ? line : k, kIsA ? k : line) : Element{};
      if constexpr (Scales::kAlongK) held_scales_[i] = exists ? scales_.of_chunk(line, k / kScaleChunk) : 0;
    }
    skip(turn.steps_to_next);
  }

  DEVICE void land(int bytes) {
#pragma unroll
    for (int i = 0; i < kCopies; ++i) stage_[Layout::offset(line_of(i), depth_of(i))] = staged(i);
    stage_ = bytes_after(stage_, bytes);
  }

 private:
  static constexpr bool kIsA = kSame<Source, OperandA>;
  static constexpr int kCopies = Layout::kLines * TILE_K / THREADS;
  using Element = Either<kIsA, In, InB>;
  using Scales = OperandScales<kIsA>;

  DEVICE Staged staged(int i) const {
    if constexpr (Scales::kAlongK) {
      return widen(held_[i]) * held_scales_[i];
    } else if constexpr (sizeof(Element) == 1) {
      return widen(held_[i]);
    } else {
      return held_[i];
    }
  }

  static DEVICE u32 number_of(int i) { return thread_index() + i * THREADS; }
  static DEVICE int line_of(int i) {
    return Source::kKMajor ? number_of(i) / TILE_K : number_of(i) % Layout::kLines;
  }
  static DEVICE int depth_of(int i) {
    return Source::kKMajor ? number_of(i) % TILE_K : number_of(i) / Layout::kLines;
  }

  Staged* stage_;
  const MatrixArg& matrix_;
  const Element* member_;
  Scales scales_;
  i64 line_[kCopies], lines_, k_, k_end_;
  Element held_[kCopies];
  float held_scales_[kCopies];
};
