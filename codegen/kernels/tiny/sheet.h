// One operand of a block's members in shared memory, and the copies to and from it.
#pragma once

#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/common/nvidia.h"

struct Range {
  i64 first;
  int count;
};
using Members = Range;

DEVICE Range range_of(i64 first, i64 end, int most) {
  return {first, static_cast<int>(least<i64>(end - first, most))};
}

/// Neighbouring values, aligned as far as their count allows.
template <class T, int N>
struct alignas(common_divisor(N * sizeof(T), 16)) Values {
  T at[N];
};

struct Loop {
  int first, end, step;
};

/// Evenly spaced elements that one thread copies, one for each turn of the loop.
template <class T>
struct Run : Loop {
  T* global;
  i64 global_step;
  int shared, shared_step;
};

/// Calls `visit(run)` until the block has covered a piece of each member. Neighbouring threads take
/// neighbouring rows, `kWidth` each, then columns, then members. The steps say how those lie in the sheet.
template <int kWidth, int kRowStep, int kColumnStep, int kMemberStep, class T>
DEVICE void for_each_run(const MatrixArg& matrix, Members members, Range rows, Range columns, auto visit) {
  const u32 down = least<u32>(static_cast<u32>(rows.count) / kWidth, THREADS),
            slots = small_quotient(THREADS, down);
  const u32 slot = small_quotient(thread_index(), down);
  const int columns_abreast = least<int>(columns.count, slots);
  const int members_abreast = MEMBERS == 1 ? 1 : small_quotient(slots, columns_abreast);
  const int first_member = MEMBERS == 1 ? slot >= columns_abreast : small_quotient(slot, columns_abreast);
  const int first_column = slot - first_member * columns_abreast;
  if (first_member >= members_abreast) return;

  // A run goes along the members where they are many and evenly spaced, and else along the columns.
  const bool along_members = MEMBERS >= 8 && !matrix.indirect;
  const Loop over_members{first_member, members.count, members_abreast};
  const Loop over_columns{first_column, columns.count, columns_abreast};
  const Loop inner = along_members ? over_members : over_columns,
             outer = along_members ? over_columns : over_members;
  int row = (thread_index() - slot * down) * kWidth;
  do {
#pragma unroll 1
    for (int i = outer.first; i < outer.end; i += outer.step) {
      const int member = along_members ? first_member : i, column = along_members ? i : first_column;
      T* corner = member_of<T>(matrix, members.first + member) + rows.first + columns.first * matrix.ld;
      visit(Run<T>{inner, corner + row + column * matrix.ld,
                   inner.step * (along_members ? matrix.stride : matrix.ld),
                   row * kRowStep + column * kColumnStep + member * kMemberStep,
                   inner.step * (along_members ? kMemberStep : kColumnStep)});
    }
    row += THREADS * kWidth;
  } while (most(TILE_M, TILE_N) > THREADS * kWidth && row < rows.count);
}

/// Element (line, depth) of a member is `at[depth][member * kLines + line]`. Lines are rows of A, C and D and
/// columns of B, so a thread reads its patch's lines in vectors.
/// A depth-major matrix is transposed element by element, and narrow types are widened on that way.
template <class T, bool kDepthMajor, int kLines, int kDepth, int kPitch>
class alignas(16) Sheet {
  using Kept = Either<kDepthMajor, AccOf<T>, T>;

 public:
  /// The values are there after `await_sheets`. What lies beyond the ranges stays undefined.
  DEVICE void load(const MatrixArg& matrix, Members members, Range lines, Range depth) {
    if constexpr (kDepthMajor) {
      for_each_run<1, kPitch, 1, kLines, const T>(matrix, members, depth, lines,
                                                  [&](auto run) { load_run<1>(run); });
    } else if (moves_vectors(matrix, lines)) {
      for_each_run<kWidth, 1, kPitch, kLines, const T>(matrix, members, lines, depth,
                                                       [&](auto run) { load_run<kWidth>(run); });
    } else {
      for_each_run<1, 1, kPitch, kLines, const T>(matrix, members, lines, depth,
                                                  [&](auto run) { load_run<1>(run); });
    }
  }

  DEVICE void store(const MatrixArg& matrix, Members members, Range lines, Range depth) const {
    if (moves_vectors(matrix, lines)) {
      for_each_run<kWidth, 1, kPitch, kLines, T>(matrix, members, lines, depth,
                                                 [&](auto run) { store_run<kWidth>(run); });
    } else {
      for_each_run<1, 1, kPitch, kLines, T>(matrix, members, lines, depth,
                                            [&](auto run) { store_run<1>(run); });
    }
  }

  template <int N>
  DEVICE Values<Kept, N> read(int member, int line, int depth) const {
    return *reinterpret_cast<const Values<Kept, N>*>(at_ + depth * kPitch + member * kLines + line);
  }
  template <int N>
  DEVICE void write(int member, int line, int depth, const Values<T, N>& values) {
    *reinterpret_cast<Values<T, N>*>(at_ + depth * kPitch + member * kLines + line) = values;
  }

 private:
  static constexpr int kWidth = common_divisor(kLines, 16 / sizeof(T));

  DEVICE static bool moves_vectors(const MatrixArg& matrix, Range lines) {
    return kWidth > 1 && lines.count % kWidth == 0 && holds_runs<kWidth, T>(matrix);
  }

  template <int N>
  DEVICE void load_run(Run<const T> run) {
    if constexpr (TARGET_SM >= 80 && N * sizeof(T) >= 4) {
#pragma unroll 2
      for (int i = run.first; i < run.end;
           i += run.step, run.global += run.global_step, run.shared += run.shared_step) {
        copy_async<N * sizeof(T)>(at_, run.shared * sizeof(T), run.global, true);
      }
    } else {
      constexpr int kBatch = 4;
#pragma unroll 1
      for (int i = run.first; i < run.end; i += kBatch * run.step) {
        Vector<T, N> held[kBatch] = {};
#pragma unroll
        for (int j = 0; j < kBatch; ++j, run.global += run.global_step) {
          if (i + j * run.step < run.end) held[j] = load_vector<N>(run.global);
        }
#pragma unroll
        for (int j = 0; j < kBatch; ++j, run.shared += run.shared_step) {
          if (i + j * run.step >= run.end) continue;
          if constexpr (kDepthMajor) at_[run.shared] = widen(held[j].at[0]);
          if constexpr (!kDepthMajor) store_vector(at_ + run.shared, held[j]);
        }
      }
    }
  }

  template <int N>
  DEVICE void store_run(Run<T> run) const {
#pragma unroll 2
    for (int i = run.first; i < run.end;
         i += run.step, run.global += run.global_step, run.shared += run.shared_step) {
      store_global(run.global, load_vector<N>(at_ + run.shared));
    }
  }

  Kept at_[kDepth * kPitch];
};

DEVICE void await_sheets() {
  await_all_copies();
  sync_block();
}
