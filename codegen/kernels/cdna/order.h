// The two orders of a step's MFMAs, and where each leaves room for the rest (see main_loop.h). A wave reads
// its share of the stage as two sets of fragments, one from each half of the rows. Those that it needs first
// are "early": it reads them at the end of the step before.
#pragma once

#include "codegen/kernels/cdna/stage.h"
#include "codegen/kernels/common/scales.h"

constexpr int kAtomsM = SideA::kAtoms, kAtomsN = SideB::kAtoms;
/// MFMAs that multiply a set of fragments.
constexpr int kMfmasPerSet = kAtomsM * kAtomsN * kMfmasPerVector;

/// The first kMfmasPerSet MFMAs use only set 0, and as many at the end only set 1. A read is of one fragment.
template <int kMfmas>
struct SetBySet {
  static constexpr int kReads = 2 * (kAtomsM + kAtomsN), kEarlyReads = kAtomsN + least(kAtomsM, 2);
  /// The barriers come after so many MFMAs. The largest patch reads more slowly, to save a fragment's
  /// registers.
  static constexpr int kFree = kMfmasPerSet * (kAtomsM * kAtomsN == 32 ? 9 : 8) / 8;
  static constexpr int kFull = kMfmas - most(least(kMfmasPerSet / 2, 2 * kEarlyReads + 8), 1);
  static constexpr Span kEarly{kFull, kMfmas - (kMfmas - kFull) / 3};

  /// Calls `read_a(set, atom)` or `read_b` for the nth read, in the order in which the MFMAs need them.
  template <int kNth>
  static DEVICE void read(auto read_a, auto read_b) {
    constexpr int kSet = kNth / (kReads / 2), kInSet = kNth % (kReads / 2);
    kInSet < kAtomsN ? read_b(kSet, kInSet) : read_a(kSet, kInSet - kAtomsN);
  }
};

/// For FP8: each atom of sums has its four MFMAs in a run, row after row. A read is of both sets' fragments.
/// The last row is done with one of B's after each atom, and the next step's takes its place at once.
template <int kMfmas>
struct AtomByAtom {
  static_assert(kMfmas > 4 * kAtomsN, "it takes two rows of atoms");
  static constexpr int kReads = kAtomsM + kAtomsN, kEarlyReads = kAtomsN + 1;
  static constexpr int kFull = kMfmas - 4 * kAtomsN, kFree = kFull / 2;
  static constexpr Span kEarly{kFull - 1, kFull - 1 + 4 * kEarlyReads};

  template <int kNth>
  static DEVICE void read(auto read_a, auto read_b) {
#pragma unroll
    for (int set = 0; set < 2; ++set)
      kNth >= 1 && kNth <= kAtomsN ? read_b(set, kNth - 1) : read_a(set, most(kNth - kAtomsN, 0));
  }
};

constexpr bool kAtomByAtom = kScalesAlongK || kTakesTwoVectors;
/// Three products of pieces, or else one of each set.
constexpr int kMfmasPerStep = (kTwoPieces ? 3 : 2) * kMfmasPerSet;
using Order = Either<kAtomByAtom, AtomByAtom<kMfmasPerStep>, SetBySet<kMfmasPerStep>>;
