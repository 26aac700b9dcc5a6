// Moves an operand's K steps from global memory to stages: by asynchronous copies where the GPU and the
// layout allow them, and otherwise through registers.
#pragma once

#include "codegen/kernels/common/nvidia.h"
#include "codegen/kernels/common/operands.h"
#include "codegen/kernels/common/schedule.h"
#include "codegen/kernels/tiled/stage.h"

/// Lines beyond the operand repeat its last one, and a vector across its edge takes padding along: both feed
/// only sums that are never stored. So full steps test nothing. The last step reads exactly what exists.
template <class Source, class Layout>
class Loader {
 public:
  using Index = int;

  DEVICE Loader(const KernelArgs& args, const Tile& tile) {
    const MatrixArg& matrix = Source::matrix(args);
    const int ld = matrix.ld;
    const i64 first_line = kIsA ? tile.row : tile.column;
    lines_ = least<i64>((kIsA ? product_rows(args) : args.n) - first_line, Layout::kLines);
    inner_ = static_cast<u32>(thread_index()) % kInnerThreads * kVector;
    outer_ = static_cast<u32>(thread_index()) / kInnerThreads;
    step_stride_ = kAlongK ? TILE_K : TILE_K * ld;

#pragma unroll
    for (int i = 0; i < kInnerCopies; ++i) {
      if constexpr (kAlongK) {
        first_[i] = member_of<const In>(matrix, tile.member) + first_line * ld + tile.k_begin + inner(i);
      } else {
        const i64 line = first_line + least(inner(i), (lines_ - 1) & -kVector);
        const MemberRow at = kIsA ? unfold(args, tile.member, line) : MemberRow{tile.member, line};
        first_[i] = member_of<const In>(matrix, at.member) + tile.k_begin * ld + at.row;
      }
    }
#pragma unroll
    for (int j = 0; j < kOuterCopies; ++j) offsets_[j] = (kAlongK ? least(outer(j), lines_ - 1) : outer(j)) * ld;
  }

  /// Starts on the last step, of which `depth` values of K exist. The rest become zeros.
  DEVICE void start_last(In* stage, Index step, int depth) {
    for_each_copy([&](int i, int j) {
      const int valid = kAlongK ? depth - inner(i) : outer(j) < depth ? lines_ - inner(i) : 0;
      if constexpr (kAsync) {
        copy_padded(stage + target(i, j), source(step, i, j), most(0, least(valid, kVector)));
      } else if (valid >= kVector) {
        held_[i][j] = load_vector<kVector>(source(step, i, j));
      } else {
#pragma unroll
        for (int e = 0; e < kVector; ++e) held_[i][j].at[e] = e < valid ? source(step, i, j)[e] : In{};
      }
    });
  }

  /// The asynchronous way: starts one of `parts` shares of a full step.
  DEVICE void copy(In* stage, Index step, bool wanted, int part, int parts) {
    if constexpr (kAsync) {
      for_each_copy([&](int i, int j) {
        if ((j * kInnerCopies + i) * parts / (kInnerCopies * kOuterCopies) != part) return;
        copy_whole(stage + target(i, j), source(step, i, j), wanted);
      });
    }
  }

  /// The way through registers: `fetch` starts a full step, and `land` ends it or `start_last`.
  DEVICE void fetch(Index step, bool wanted) {
    if (kAsync || !wanted) return;
    for_each_copy([&](int i, int j) { held_[i][j] = load_vector<kVector>(source(step, i, j)); });
  }

  DEVICE void land(In* stage) {
    if constexpr (!kAsync) {
      for_each_copy([&](int i, int j) {
        if constexpr (kTransposes) {
#pragma unroll
          for (int e = 0; e < kVector; ++e) stage[target(i, j) + e * Layout::kLines] = held_[i][j].at[e];
        } else {
          store_vector(stage + target(i, j), held_[i][j]);
        }
      });
    }
  }

 private:
  static constexpr bool kIsA = kSame<Source, OperandA>;
  static constexpr bool kAlongK = Source::kAlongK;
  static constexpr int kVector = Source::kVector;
  static constexpr int kBytes = kVector * sizeof(In);
  static constexpr bool kTransposes = kAlongK != Layout::kDepthMajor;
  static constexpr bool kAsync = TARGET_SM >= 80 && kBytes >= 4 && (kVector == 1 || !kTransposes);

  // Neighbouring threads run along the inner, contiguous dimension. When single elements are transposed,
  // eight of them fill a sector, and with four lines they hit all banks.
  static constexpr int kInner = kAlongK ? TILE_K : Layout::kLines;
  static constexpr int kOuter = kAlongK ? Layout::kLines : TILE_K;
  static constexpr int kInnerThreads = common_divisor(kInner / kVector, kTransposes ? 8 : THREADS);
  static constexpr int kOuterThreads = THREADS / kInnerThreads;
  static constexpr int kInnerCopies = kInner / kVector / kInnerThreads;
  static constexpr int kOuterCopies = (kOuter + kOuterThreads - 1) / kOuterThreads;

  DEVICE int inner(int i) const { return inner_ + i * kInnerThreads * kVector; }
  DEVICE int outer(int j) const { return outer_ + j * kOuterThreads; }

  template <class Copy>
  DEVICE void for_each_copy(Copy copy) const {
#pragma unroll
    for (int j = 0; j < kOuterCopies; ++j) {
      if ((j + 1) * kOuterThreads > kOuter && outer(j) >= kOuter) continue;
#pragma unroll
      for (int i = 0; i < kInnerCopies; ++i) copy(i, j);
    }
  }

  DEVICE const In* source(Index step, int i, int j) const {
    return first_[i] + static_cast<i64>(step) * step_stride_ + offsets_[j];
  }

  /// The thread's own place plus a constant, which goes into the instruction.
  DEVICE int target(int i, int j) const {
    const int along = i * kInnerThreads * kVector, across = j * kOuterThreads;
    return kAlongK ? Layout::offset(outer_, inner_) + Layout::offset(across, along)
                   : Layout::offset(inner_, outer_) + Layout::offset(along, across);
  }

#if TARGET_SM >= 80
  static DEVICE void copy_whole(In* to, const In* from, bool wanted) { copy_async<kBytes>(to, from, wanted); }
  static DEVICE void copy_padded(In* to, const In* from, int valid) {
    copy_async_padded<kBytes>(to, from, valid * sizeof(In));
  }
#else
  static DEVICE void copy_whole(In*, const In*, bool);
  static DEVICE void copy_padded(In*, const In*, int);
#endif

  const In* first_[kInnerCopies];
  int offsets_[kOuterCopies];
  int inner_, outer_, lines_, step_stride_;
  Vector<In, kVector> held_[kInnerCopies][kOuterCopies];
};

/// The same job, slowly, for any operand at all: 64-bit extents, symmetric and Hermitian storage. It also
/// conjugates.
template <class Source, class Layout>
class GeneralLoader {
 public:
  using Index = i64;

  DEVICE GeneralLoader(const KernelArgs& args, const Tile& tile)
      : matrix_(Source::matrix(args)),
        member_(member_of<const In>(matrix_, tile.member)),
        first_line_(kIsA ? tile.row : tile.column),
        lines_(kIsA ? args.m : args.n),
        k_begin_(tile.k_begin),
        k_end_(tile.k_end) {}

  DEVICE void start_last(In*, Index step, int) { fetch(step, true); }
  DEVICE void copy(In*, Index, bool, int, int) {}

  DEVICE void fetch(Index step, bool wanted) {
    if (!wanted) return;
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      const i64 line = first_line_ + line_of(i), k = k_begin_ + step * TILE_K + depth_of(i);
      const bool exists = line < lines_ && k < k_end_;
      held_[i] = exists ? element_of(matrix_, member_, kIsA ? line : k, kIsA ? k : line) : In{};
    }
  }

  DEVICE void land(In* stage) {
#pragma unroll
    for (int i = 0; i < kCopies; ++i) stage[Layout::offset(line_of(i), depth_of(i))] = held_[i];
  }

 private:
  static constexpr bool kIsA = kSame<Source, OperandA>;
  static constexpr int kCopies = Layout::kLines * TILE_K / THREADS;

  static DEVICE u32 number_of(int i) { return thread_index() + i * THREADS; }
  static DEVICE int line_of(int i) {
    return Source::kAlongK ? number_of(i) / TILE_K : number_of(i) % Layout::kLines;
  }
  static DEVICE int depth_of(int i) {
    return Source::kAlongK ? number_of(i) % TILE_K : number_of(i) / Layout::kLines;
  }

  const MatrixArg& matrix_;
  const In* member_;
  i64 first_line_, lines_, k_begin_, k_end_;
  In held_[kCopies];
};
