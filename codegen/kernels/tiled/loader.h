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

  DEVICE Loader(const KernelArgs& args, const Tile& tile, int stage) {
    const MatrixArg& matrix = Source::matrix(args);
    const u32 ld = matrix.ld;
    const i64 first_line = kIsA ? tile.row : tile.column;
    lines_ = least<i64>((kIsA ? product_rows(args) : args.n) - first_line, Layout::kLines);
    inner_ = static_cast<u32>(thread_index()) % kInnerThreads * kVector;
    outer_ = static_cast<u32>(thread_index()) / kInnerThreads;
    to_ = stage + (kAlongK ? Layout::offset(outer_, inner_) : Layout::offset(inner_, outer_)) * sizeof(In);
    ld_bytes_ = ld * sizeof(In);

    if constexpr (kAlongK) {
      const In* corner = member_of<const In>(matrix, tile.member) + first_line * ld + tile.k_begin + inner_;
#pragma unroll
      for (int j = 0; j < kOuterCopies; ++j) first_[j] = corner + least(outer(j), lines_ - 1) * ld;
    } else {
#pragma unroll
      for (int i = 0; i < kInnerCopies; ++i) {
        const i64 line = first_line + least(inner(i), (lines_ - 1) & -kVector);
        const MemberRow at = kIsA ? unfold(args, tile.member, line) : MemberRow{tile.member, line};
        first_[i] = member_of<const In>(matrix, at.member) + (tile.k_begin + outer_) * ld + at.row;
      }
    }
  }

  /// Starts on the last step, of which `depth` values of K exist. The rest become zeros.
  DEVICE void start_last(Index step, int depth) {
    for_each_copy([&](int i, int j) {
      const int valid = kAlongK ? depth - inner(i) : outer(j) < depth ? lines_ - inner(i) : 0;
      if constexpr (kAsync) {
        copy_async_padded<kBytes>(shared_memory(), target(i, j), source(step, i, j), most(0, least(valid, kVector)) * sizeof(In));
      } else if (valid >= kVector) {
        held_[i][j] = load_vector<kVector>(source(step, i, j));
      } else {
#pragma unroll
        for (int e = 0; e < kVector; ++e) held_[i][j].at[e] = e < valid ? source(step, i, j)[e] : In{};
      }
    });
  }

  /// The asynchronous way: starts one of `parts` shares of a full step.
  DEVICE void copy(Index step, bool wanted, int part, int parts) {
    if constexpr (kAsync) {
      for_each_copy([&](int i, int j) {
        if ((j * kInnerCopies + i) * parts / (kInnerCopies * kOuterCopies) != part) return;
        copy_async<kBytes>(shared_memory(), target(i, j), source(step, i, j), wanted);
      });
    }
  }

  /// The way through registers: `fetch` starts a full step, and `land` ends it or `start_last`.
  DEVICE void fetch(Index step, bool wanted) {
    if (kAsync || !wanted) return;
    for_each_copy([&](int i, int j) { held_[i][j] = load_vector<kVector>(source(step, i, j)); });
  }

  /// Also moves on to the stage that lies `bytes` further.
DEVICE void land(int bytes) {
    if constexpr (!kAsync) {
      for_each_copy([&](int i, int j) {
        if constexpr (kTransposes) {
#pragma unroll
          for (int e = 0; e < kVector; ++e) stage_at(target(i, j))[e * Layout::kLines] = held_[i][j].at[e];
        } else {
          store_vector(stage_at(target(i, j)), held_[i][j]);
        }
      });
    }
    to_ += bytes;
  }

 private:
  static constexpr bool kIsA = kSame<Source, OperandA>;
  static constexpr bool kAlongK = Source::kAlongK;
  static constexpr int kVector = Source::kVector;
  static constexpr int kBytes = kVector * sizeof(In);
  static constexpr bool kTransposes = kAlongK != Layout::kDepthMajor;
  static constexpr bool kAsync = TARGET_SM >= 80 && kBytes >= 4 && (kVector == 1 || !kTransposes);

  // Neighbouring threads run along the inner, contiguous dimension. Along K, eight of them fill a sector, and
  // with four lines they hit all banks of a transposed stage. More make longer reads, but need more pointers.
  static constexpr int kInner = kAlongK ? TILE_K : Layout::kLines;
  static constexpr int kOuter = kAlongK ? Layout::kLines : TILE_K;
  static constexpr int kMostAlongK = kTransposes ? 8 : kOuter * 32 <= THREADS * 8 ? 32 : kOuter * 16 <= THREADS * 8 ? 16 : 8;
  static constexpr int kInnerThreads = common_divisor(kInner / kVector, kAlongK ? kMostAlongK : THREADS);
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

  DEVICE const In* source(u32 step, int i, int j) const {
    if constexpr (kAlongK) {
      return first_[j] + u64{step} * TILE_K + i * kInnerThreads * kVector;
    } else {
      return bytes_after(first_[i], u64{step * TILE_K + j * kOuterThreads} * ld_bytes_);
    }
  }

  /// The thread's own place plus a constant, which goes into the instruction.
DEVICE int target(int i, int j) const {
    const int along = i * kInnerThreads * kVector, across = j * kOuterThreads;
    return to_ + (kAlongK ? Layout::offset(across, along) : Layout::offset(along, across)) * int{sizeof(In)};
  }

  const In* first_[kAlongK ? kOuterCopies : kInnerCopies];  ///< One for each of the thread's lines.
  int to_;  ///< The thread's own place in the stage that is being filled.
 u32 ld_bytes_;
  int inner_, outer_, lines_;
  Vector<In, kVector> held_[kInnerCopies][kOuterCopies];
};

/// The same job, slowly, for any operand at all: 64-bit extents, symmetric and Hermitian storage. It also
/// conjugates.
template <class Source, class Layout>
class GeneralLoader {
 public:
  using Index = i64;

  DEVICE GeneralLoader(const KernelArgs& args, const Tile& tile, int stage) : stage_(stage), matrix_(Source::matrix(args)),
        member_(member_of<const In>(matrix_, tile.member)),
        first_line_(kIsA ? tile.row : tile.column),
        lines_(kIsA ? args.m : args.n),
        k_begin_(tile.k_begin),
        k_end_(tile.k_end) {}

  DEVICE void start_last(Index step, int) { fetch(step, true); }
  DEVICE void copy(Index, bool, int, int) {}

  DEVICE void fetch(Index step, bool wanted) {
    if (!wanted) return;
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      const i64 line = first_line_ + line_of(i), k = k_begin_ + step * TILE_K + depth_of(i);
      const bool exists = line < lines_ && k < k_end_;
      held_[i] = exists ? element_of(matrix_, member_, kIsA ? line : k, kIsA ? k : line) : In{};
    }
  }

  DEVICE void land(int bytes) {
#pragma unroll
    for (int i = 0; i < kCopies; ++i) stage_at(stage_)[Layout::offset(line_of(i), depth_of(i))] = held_[i];
stage_ += bytes;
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

  int stage_;
const MatrixArg& matrix_;
  const In* member_;
  i64 first_line_, lines_, k_begin_, k_end_;
  In held_[kCopies];
};
