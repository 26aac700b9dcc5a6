// Loader's job, slowly, for any operand at all: 64-bit extents, symmetric and Hermitian storage. It also
// conjugates.
#pragma once

#include "codegen/kernels/tiled/loader.h"

template <class Source, class Layout>
class GeneralLoader {
 public:
  DEVICE GeneralLoader(const KernelArgs& args, const Tile& tile, In* stage, bool reads)
      : stage_(stage),
        matrix_(Source::matrix(args)),
        member_(in_global_memory(reads ? member_of<const In>(matrix_, tile.member) : nullptr)),
        first_line_(kIsA ? tile.row : tile.column),
        lines_(kIsA ? args.m : args.n),
        k_(tile.k_begin),
        k_end_(reads ? tile.k_end : 0) {}

  DEVICE void skip(Index steps) { k_ += steps * TILE_K; }
  DEVICE void start_last(int) { fetch({true, 0}); }
  DEVICE void copy(Turn, int, int) {}

  DEVICE void fetch(Turn turn) {
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      const i64 line = first_line_ + line_of(i), k = k_ + depth_of(i);
      const bool exists = turn.exists && line < lines_ && k < k_end_;
      held_[i] = exists ? element_of(matrix_, member_, kIsA ? line : k, kIsA ? k : line) : In{};
    }
    skip(turn.steps_to_next);
  }

  DEVICE void land(int bytes) {
#pragma unroll
    for (int i = 0; i < kCopies; ++i) stage_[Layout::offset(line_of(i), depth_of(i))] = held_[i];
    stage_ = bytes_after(stage_, bytes);
  }

 private:
  static constexpr bool kIsA = kSame<Source, OperandA>;
  static constexpr int kCopies = Layout::kLines * TILE_K / THREADS;

  static DEVICE u32 number_of(int i) { return thread_index() + i * THREADS; }
  static DEVICE int line_of(int i) {
    return Source::kKMajor ? number_of(i) / TILE_K : number_of(i) % Layout::kLines;
  }
  static DEVICE int depth_of(int i) {
    return Source::kKMajor ? number_of(i) % TILE_K : number_of(i) / Layout::kLines;
  }

  In* stage_;
  const MatrixArg& matrix_;
  const In* member_;
  i64 first_line_, lines_, k_, k_end_;
  In held_[kCopies];
};
