// Who in a streaming block reads what. A line is a row of A or a column of B.
#pragma once

#include "codegen/kernels/common/operands.h"
#include "codegen/kernels/common/schedule.h"
#include "codegen/kernels/mma/amd_atoms.h"
#include "codegen/kernels/mma/nvidia_atoms.h"

#if MATRIX
using Unit = Atom<In>;
constexpr u32 kUnitThreads = WAVE_SIZE;
#else
/// One thread's multiply-add, described as an atom (see mma/fragments.h).
struct Unit {
  static constexpr int kLines = 1, kShares = 1, kValues = 1, kStackA = 1, kSums = 1;
  static DEVICE int line_of(u32) { return 0; }
  static DEVICE int share_of(u32) { return 0; }
  static DEVICE int sum_row(u32, int) { return 0; }
  static DEVICE int sum_column(u32, int) { return 0; }
  static DEVICE void multiply(Vector<Acc, 1>& sum, const Vector<In, 1> (&a)[1], const Vector<In, 1>& b) {
    sum.at[0] = multiply_add(widen(a[0].at[0]), widen(b.at[0]), sum.at[0]);
  }
};
constexpr u32 kUnitThreads = 1;
#endif

/// Neighbouring units follow the contiguous dimension of the larger operand.
constexpr bool kUnitsAlongK = TILE_M >= TILE_N ? TRANS_A : !TRANS_B;
/// K groups that read neighbouring vectors with one instruction.
constexpr u32 kAbreast = kUnitsAlongK && !MATRIX ? (K_GROUPS < 32 ? K_GROUPS : 32) : 1;
/// How much of K lies between a thread's loads, and how much the block takes in one step.
constexpr int kLoadK = kAbreast * Unit::kShares * kWidest;
constexpr int kStepK = K_GROUPS / kAbreast * UNROLL * kLoadK;

struct Place {
  u32 lane;         ///< In its unit.
  int row, column;  ///< Of the unit's patch, in the tile.
  int group;
  int k;  ///< Of the thread's first load in a step.
};

DEVICE Place place_of_thread() {
  constexpr u32 kDown = TILE_M / PATCH_M, kPatches = kDown * (TILE_N / PATCH_N);
  const u32 thread = thread_index(), unit = thread / kUnitThreads, lane = thread % kUnitThreads;
  const u32 group = kUnitsAlongK ? unit % K_GROUPS : unit / kPatches;
  const u32 patch = kUnitsAlongK ? unit / K_GROUPS : unit % kPatches;
  const u32 k = group / kAbreast * UNROLL * kLoadK + (group % kAbreast + Unit::share_of(lane)) * kWidest;
  return {lane, static_cast<int>(patch % kDown * PATCH_M), static_cast<int>(patch / kDown * PATCH_N),
          static_cast<int>(group), static_cast<int>(k)};
}

using Wide = Vector<In, kWidest>;

/// Zeros unless it `exists`. What is read only `kOnce` stays out of the first-level cache.
template <bool kOnce>
DEVICE Wide load_if(bool exists, const In* from) {
#if TARGET_SM >= 80 && !defined(GEMMSMITH_EMULATED)
  return bit_cast<Wide>(load_words_if<kOnce>(exists, from));
#else
  return exists ? load_vector<kWidest>(from) : Wide{};
#endif
}

/// A thread's lines of one operand. Lines beyond the matrix repeat its last ones, or its padding: both feed
/// only sums that are never stored.
template <bool kKMajor, int kPatchLines>
class Reader {
 public:
  static constexpr int kSlots = kPatchLines / Unit::kLines;
  /// Whether a vector lies along K, or holds neighbouring lines. Otherwise, as for an MN-major operand with
  /// fewer lines, each element is a load.
  static constexpr bool kAlong = !GENERAL && kKMajor, kAcross = !GENERAL && !kKMajor && kSlots % kWidest == 0;

  /// One vector's depth of K for each line.
  struct Fragment {
    Wide vectors[kSlots];

    DEVICE In& at(int slot, int k) {
      return kAcross ? vectors[slot / kWidest * kWidest + k].at[slot % kWidest] : vectors[slot].at[k];
    }
    DEVICE Vector<In, Unit::kValues> values(int slot, int k, bool conjugated) const {
      if constexpr (MATRIX) {
        using Part = Vector<In, Unit::kValues>;
        return bit_cast<Vector<Part, kWidest / Unit::kValues>>(vectors[slot]).at[k / Unit::kValues];
      } else {
        return {conjugate_if(conjugated, const_cast<Fragment*>(this)->at(slot, k))};
      }
    }
  };

  DEVICE static bool overhangs(int lines) { return kAcross && lines % kWidest != 0; }

  DEVICE Reader(const MatrixArg& matrix, const Tile& tile, int line, int lines, const Place& place)
      : member_(member_of<const In>(matrix, tile.member)),
        ld_(matrix.ld),
        line_(line + Unit::line_of(place.lane)),
        last_line_(lines - 1) {
#pragma unroll
    for (int i = 0; i < kPointers; ++i) {
      const int own = kAcross ? least(line_ + i * kWidest, last_line_ & -kWidest) : line_of(i);
      next_[i] = element(own, tile.k_begin + place.k);
    }
  }

  /// From `k` further on in the present step.
  template <bool kOnce>
  DEVICE Fragment load(int k, bool exists) const {
    Fragment fragment;
#pragma unroll
    for (int i = 0; i < kPointers; ++i) {
      if constexpr (kAlong) fragment.vectors[i] = load_if<kOnce>(exists, next_[i] + k);
#pragma unroll
      for (int e = 0; e < (kAlong ? 0 : kWidest); ++e) {
        const In* from = next_[i] + (k + e) * (kKMajor ? 1 : ld_);
        if constexpr (kAcross) fragment.vectors[i * kWidest + e] = load_if<kOnce>(exists, from);
        if constexpr (!kAcross) fragment.at(i, e) = exists ? *from : In{};
      }
    }
    return fragment;
  }

  DEVICE void next_step() {
#pragma unroll
    for (const In*& next : next_) next += kStepK * (kKMajor ? 1 : ld_);
  }

  /// Exactly `depth` values from `k` on, and then zeros.
  DEVICE Fragment load_last(i64 k, int depth) const {
    Fragment fragment;
#pragma unroll
    for (int e = 0; e < kSlots * kWidest; ++e) {
      const int slot = e / kWidest, deeper = e % kWidest;
      fragment.at(slot, deeper) = deeper < depth ? *element(line_of(slot), k + deeper) : In{};
    }
    return fragment;
  }

 private:
  static constexpr int kPointers = kAcross ? kSlots / kWidest : kSlots;

  DEVICE int line_of(int slot) const { return least(line_ + slot * Unit::kLines, last_line_); }
  DEVICE const In* element(i64 line, i64 k) const {
    return member_ + (kKMajor ? line * ld_ + k : line + k * ld_);
  }

  const In* member_;
  i64 ld_;
  int line_, last_line_;
  const In* next_[kPointers];
};
