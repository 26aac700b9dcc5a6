// A wave's sums: the Product of the main loop, and of tiled/output.h.
#pragma once

#include "codegen/kernels/cdna/main_loop.h"

using Patch = MfmaSums[kAtomsM][kAtomsN];

/// The nth MFMA on A of one set and B of another. It finishes with one atom of A before it needs the next.
template <int kNth>
DEVICE void multiply_nth(Patch& sums, const Fragments& with_a, const Fragments& with_b) {
  constexpr int kI = kNth / (kMfmasPerSet / kAtomsM), kJ = kNth % kAtomsN;
  mfma_part<kNth / kAtomsN % kMfmasPerVector>(sums[kI][kJ], with_a.a[kI], with_b.b[kJ]);
}

/// The nth MFMA of a step that goes atom by atom, on that atom's sums.
template <int kNth>
DEVICE void multiply_atom(MfmaSums& sums, const Fragments (&sets)[2]) {
  constexpr int kI = kNth / 4 / kAtomsN, kJ = kNth / 4 % kAtomsN;
  mfma_quarter<kNth % 4>(sums, sets[0].a[kI], sets[1].a[kI], sets[0].b[kJ], sets[1].b[kJ]);
}

/// The row within an atom of one of a lane's four sums, and their column.
DEVICE u32 sum_row(u32 lane, int sum) {
  return sizeof(Acc) == 8 ? sum * 4 + lane / kAtom : lane / kAtom * 4 + sum;
}
DEVICE u32 sum_column(u32 lane) { return lane % kAtom; }

struct Sums {
  static constexpr bool kGuarded = false, kSwapsFloats = false;
  /// Neighbouring rows of D are a lane's sums in one atom or, if A was transposed, in neighbouring atoms.
  static constexpr int kRunRows = !SideA::kKMajor    ? common_divisor(SideA::kHalfVector, kAtomsM)
                                  : sizeof(Acc) == 8 ? 1
                                                     : 4;
  using Run = Vector<Acc, kRunRows>;

  template <int kNth>
  DEVICE void multiply(const Fragments (&sets)[2]) {
    if constexpr (kAtomByAtom) {
      multiply_atom<kNth>(patch[kNth / 4 / kAtomsN][kNth / 4 % kAtomsN], sets);
    } else {
      multiply_nth<kNth % kMfmasPerSet>(patch, sets[kNth / kMfmasPerSet], sets[kNth / kMfmasPerSet]);
    }
  }

  DEVICE int group() const { return group_index(); }

  /// Calls `visit(row, column, sums)` for each run of sums down a column.
  DEVICE void for_each_run(auto visit) const {
    const u32 lane = lane_index(), first_row = SideA::wave_row(), first_column = SideB::wave_row();
    unrolled<Span{0, kAtomsN}>([&](auto j) INLINED {
      const u32 column = SideB::line_of(first_column + j.value * kAtom + sum_column(lane));
#pragma unroll
      for (int first = 0; first < 4 * kAtomsM; first += kRunRows) {
        const Run run = vector_of<kRunRows>(
            [&](int i) INLINED -> Acc { return patch[atom_of(first + i)][j.value][sum_of(first + i)]; });
        visit(SideA::line_of(first_row + atom_of(first) * kAtom + sum_row(lane, sum_of(first))), column, run);
      }
    });
  }

  Patch patch = {};

 private:
  /// Of a lane's sums in a column, in the order of their runs.
  static DEVICE constexpr int atom_of(int nth) { return SideA::kKMajor ? nth / 4 : nth % kAtomsM; }
  static DEVICE constexpr int sum_of(int nth) { return SideA::kKMajor ? nth % 4 : nth / kAtomsM; }
};

/// Sums that pieces or XF32 could not hold come out not finite, and tiled/output.h redoes them.
struct GuardedSums : Sums {
  static constexpr bool kGuarded = true;

  /// To look at every sum on its way out costs less than to ask all waves first.
  DEVICE bool block_needs_redo() const {
    sync_block();
    return true;
  }
};
