// Moves an operand's K steps from global memory to stages: by asynchronous copies where the GPU and the
// layout allow them, and otherwise through registers.
#pragma once

#include "codegen/kernels/common/nvidia.h"
#include "codegen/kernels/common/operands.h"
#include "codegen/kernels/common/schedule.h"
#include "codegen/kernels/tiled/stage.h"

/// What a loader needs to know of the full step at which it stands.
struct Turn {
  bool exists;
  Index steps_to_next;
};

/// Lines beyond the operand repeat its last one, and a vector across its edge takes padding along: both feed
/// only sums that are never stored. So full steps test nothing. The last step reads exactly what exists.
template <class Source, class Layout>
class Loader {
 public:
  /// Unless it `reads`, the operand may not even exist.
  DEVICE Loader(const KernelArgs& args, const Tile& tile, Staged* stage, bool reads) {
    const MatrixArg& matrix = Source::matrix(args);
    const u32 k_begin = tile.k_begin, first_line = kIsA ? tile.row : tile.column;
    const auto member = [&](u32 number) {
      return in_global_memory(reads || !matrix.indirect ? member_of<const In>(matrix, number) : nullptr);
    };
    lines_ = least<int>((kIsA ? product_rows(args) : args.n) - first_line, Layout::kLines);
    inner_ = static_cast<u32>(thread_index()) % kInnerThreads * kVector;
    outer_ = static_cast<u32>(thread_index()) / kInnerThreads;
    to_ = stage + (kKMajor ? Layout::offset(outer_, inner_) : Layout::offset(inner_, outer_));
    ld_ = matrix.ld;

    if constexpr (kKMajor) {
      const In* corner = member(tile.member) + (k_begin + inner_);
#pragma unroll
      for (int j = 0; j < kOuterCopies; ++j) {
        const u32 line = kPairs ? gated_row(args, tile, outer(j)) : first_line + least(outer(j), lines_ - 1);
        first_[j] = ld_after(corner, line);
      }
    } else {
#pragma unroll
      for (int i = 0; i < kInnerCopies; ++i) {
        const u32 line =
            kPairs ? gated_row(args, tile, inner(i)) : first_line + least(inner(i), (lines_ - 1) & -kVector);
        const MemberRow at = kIsA ? unfold(args, tile.member, line) : MemberRow{tile.member, line};
        first_[i] = ld_after(member(at.member) + static_cast<u32>(at.row), k_begin + outer_);
      }
    }
  }

  DEVICE void skip(Index steps) { skipped_ += steps * (kKMajor ? i64{TILE_K} : i64{TILE_K} * ld_); }

  /// Starts on the last step, at which it stands, and of which `depth` values of K exist. The rest become
  /// zeros.
  DEVICE void start_last(int depth) {
    if (kVector > 1 && depth == TILE_K && (kKMajor || lines_ % kVector == 0)) {
      copy({true, 0}, 0, 1);
      fetch({true, 0});
      return;
    }

    for_each_copy([&](int i, int j) {
      const bool exists = (kKMajor ? inner(i) : outer(j)) < depth;
      const int valid = !exists ? 0 : kVector == 1 ? 1 : kKMajor ? depth - inner(i) : lines_ - inner(i);
      if constexpr (!kAsync) {
        held_[i][j] = valid >= kVector ? load_vector<kVector>(source(i, j)) : padded(source(i, j), valid);
      } else if (valid > 0 && valid < kVector) {
        store_vector(to_ + target(i, j), padded(source(i, j), valid));
      } else {
        copy_async<kBytes>(to_, target(i, j) * sizeof(In), source(i, j), valid > 0);
      }
    });
  }

  /// The asynchronous way: starts one of `parts` shares of a full step.
  DEVICE void copy(Turn turn, int part, int parts) {
    if constexpr (kAsync) {
      for_each_copy([&](int i, int j) {
        if ((j * kInnerCopies + i) * parts / (kInnerCopies * kOuterCopies) != part) return;
        copy_async<kBytes>(to_, target(i, j) * sizeof(In), source(i, j), turn.exists);
      });
      if (part == parts - 1) skip(turn.steps_to_next);
    }
  }

  /// The way through registers: `fetch` starts a full step, and `land` ends it or `start_last`.
  DEVICE void fetch(Turn turn) {
    if (kAsync) return;
    if (turn.exists) for_each_copy([&](int i, int j) { held_[i][j] = load_vector<kVector>(source(i, j)); });
    skip(turn.steps_to_next);
  }

  /// Also moves on to the stage that lies `bytes` further.
  DEVICE void land(int bytes) {
    if constexpr (!kAsync) {
      for_each_copy([&](int i, int j) {
        if constexpr (kTransposes) {
#pragma unroll
          for (int e = 0; e < kVector; ++e) to_[target(i, j) + e * Layout::kLines] = held_[i][j].at[e];
        } else {
          store_vector(to_ + target(i, j), held_[i][j]);
        }
      });
    }
    to_ = bytes_after(to_, bytes);
  }

 private:
  static constexpr bool kIsA = kSame<Source, OperandA>;
  static constexpr bool kPairs = kIsA && kGated;
  static constexpr bool kKMajor = Source::kKMajor;
  static constexpr int kVector = Source::kVector;
  static constexpr int kBytes = kVector * sizeof(In);
  static constexpr bool kTransposes = kKMajor != Layout::kDepthMajor;
  static constexpr bool kAsync = TARGET_SM >= 80 && kBytes >= 4 && (kVector == 1 || !kTransposes);

  // Neighbouring threads run along the inner, contiguous dimension. Along K, eight of them fill a sector, and
  // with four lines they hit all banks of a transposed stage. More make longer reads, but need more pointers.
  static constexpr int kInner = kKMajor ? TILE_K : Layout::kLines;
  static constexpr int kOuter = kKMajor ? Layout::kLines : TILE_K;
  static constexpr int kMostPointers = 8;
  static constexpr int kMostThreadsOnK =
      kTransposes ? 8 : most(8, power_of_two_within(THREADS* kMostPointers / kOuter));
  static constexpr int kInnerThreads = common_divisor(kInner / kVector, kKMajor ? kMostThreadsOnK : THREADS);
  static constexpr int kOuterThreads = THREADS / kInnerThreads;
  static constexpr int kInnerCopies = kInner / kVector / kInnerThreads;
  static constexpr int kOuterCopies = (kOuter + kOuterThreads - 1) / kOuterThreads;

  DEVICE int inner(int i) const { return inner_ + i * kInnerThreads * kVector; }
  DEVICE int outer(int j) const { return outer_ + j * kOuterThreads; }

  DEVICE void for_each_copy(auto copy) const {
#pragma unroll
    for (int j = 0; j < kOuterCopies; ++j) {
      if ((j + 1) * kOuterThreads > kOuter && outer(j) >= kOuter) continue;
#pragma unroll
      for (int i = 0; i < kInnerCopies; ++i) copy(i, j);
    }
  }

  /// The first `valid` elements, one by one, and then zeros.
  static DEVICE Vector<In, kVector> padded(const In* from, int valid) {
    Vector<In, kVector> values;
#pragma unroll
    for (int e = 0; e < kVector; ++e) values.at[e] = e < valid ? from[e] : In{};
    return values;
  }

  DEVICE const In* ld_after(const In* from, u32 count) const { return from + u64{count} * ld_; }

  DEVICE const In* source(int i, int j) const {
    if constexpr (!kKMajor) return ld_after(first_[i] + skipped_, j * kOuterThreads);
    i64 bytes = skipped_ * sizeof(In);
#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
    asm("" : "+l"(bytes));  // Or the compiler keeps indices, and scales each one in every step.
#endif
    return reinterpret_cast<const In*>(reinterpret_cast<const char*>(first_[j]) + bytes) +
           i * kInnerThreads * kVector;
  }

  /// From the thread's own place.
  static DEVICE constexpr int target(int i, int j) {
    const int along = i * kInnerThreads * kVector, across = j * kOuterThreads;
    return kKMajor ? Layout::offset(across, along) : Layout::offset(along, across);
  }

  const In* first_[kKMajor ? kOuterCopies : kInnerCopies];  ///< One for each of the thread's lines.
  Staged* to_;  ///< The thread's own place in the stage that is being filled.
  i64 skipped_ = 0;
  u32 ld_;
  int inner_, outer_, lines_;
  Vector<In, kVector> held_[kInnerCopies][kOuterCopies];
};
