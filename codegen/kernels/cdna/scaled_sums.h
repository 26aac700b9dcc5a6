// The main loop's Product for FP8 with scales along K. At each step, an atom's MFMAs start from zero and sum
// one chunk. Two atoms later that is ready, and is scaled and drained into the totals, one sum behind each
// MFMA. So only three atoms' chunks take registers.
#pragma once

#include "codegen/kernels/cdna/sums.h"

class ScaledSums : public Sums {
 public:
  template <int kNth>
  DEVICE void multiply(const Fragments (&sets)[2]) {
    MfmaSums& chunk = chunks_[kNth / 4 % kChunks];
    if constexpr (kNth % 4 == 0) chunk = MfmaSums{};
    multiply_atom<kNth>(chunk, sets);
    pin();
    read_scales<kNth>();
    constexpr int kEnd = kNth + 1 == kMfmasPerStep ? kMfmasPerStep : kNth + 1 - kLag;
    unrolled<Span{most(kNth - kLag, 0), kEnd}>([&](auto nth) INLINED { drain<nth.value>(); });
  }

 private:
  static constexpr int kChunks = 3, kLag = 4 * (kChunks - 1);
  /// If so, one product with each of B's scales serves a whole column of the patch. The second half of
  /// swiglu's rows may start anywhere in a block.
  static constexpr bool kRowsShareScale =
      !ScalesA::kAlongK ||
      (ScalesA::kKind == ScaleKind::block128 && !kGated && kScaleChunk % (kAtomsM * kAtom) == 0);
  static_assert(!kScalesAlongK || most(kAtomsM, kAtomsN) <= Order::kFree);

  template <int kNth>
  DEVICE void read_scales() {
    if constexpr (ScalesB::kAlongK && kNth < kAtomsN)
      of_column_[kNth] = in_lds<float>(from_b_ + kNth * kAtom * sizeof(float));
    if constexpr (ScalesA::kAlongK && kRowsShareScale && kNth == 0) of_patch_ = in_lds<float>(from_a_);
    if constexpr (!kRowsShareScale && kNth < kAtomsM)
      of_rows_[kNth] = in_lds<Native<float, 4>>(from_a_ + kNth * kAtom * sizeof(float));
  }

  /// Keeping each result stops the compiler from pairing them: packed instructions cannot overlap an MFMA.
  template <int kNth>
  DEVICE void drain() {
    constexpr int kI = kNth / 4 / kAtomsN, kJ = kNth / 4 % kAtomsN, kSum = kNth % 4;
    const float sum = chunks_[kNth / 4 % kChunks][kSum], total = patch[kI][kJ][kSum];
    const float column = ScalesB::kAlongK ? of_column_[kJ] : 1;
    patch[kI][kJ][kSum] = kept(kRowsShareScale ? multiply_add(sum, of_patch_ * column, total)
                                               : multiply_add(sum * column, of_rows_[kI][kSum], total));
  }

  const u32 from_a_ = kept(scale_place<true>(SideA::wave_row() + sum_row(lane_index(), 0)));
  const u32 from_b_ = kept(scale_place<false>(SideB::wave_row() + sum_column(lane_index())));
  MfmaSums chunks_[kChunks];
  float of_patch_ = 1, of_column_[kAtomsN];
  Native<float, 4> of_rows_[kAtomsM];
};
