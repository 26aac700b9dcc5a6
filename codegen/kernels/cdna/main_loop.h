// The main loop. A step's MFMAs are numbered, and every other instruction is pinned behind one of them. A
// wave reads its share of the stage as two sets of fragments, one from each half of the rows:
//
//     MFMAs    | on set 0                             | on set 1                                     |
//     others   | read the rest of the stage |B| write the next step to it, and |B| start on its set 0 |
//                                               load the one after that
//
// At the first barrier B the stage is free, and at the second it is full. Each load has a whole step to
// arrive. Fragments are read no sooner than need be, so that a 256 x 256 tile fits the ordinary registers of
// eight waves: compilers allocate the accumulation registers badly.
#pragma once

#include "codegen/kernels/cdna/loader.h"

constexpr int kAtomsM = SideA::kAtoms, kAtomsN = SideB::kAtoms;
/// MFMAs that multiply a set of fragments.
constexpr int kMfmasPerSet = kAtomsM * kAtomsN * kMfmasPerVector<Element>;

/// A lane's vector of each atom. Sixteen neighbouring lanes hold sixteen lines, and four such groups share
/// out K.
struct Fragments {
  Words4 a[kAtomsM], b[kAtomsN];
};

class MainLoop {
 public:
  /// Fills the stage with the first step of `depth` values of K. `order` is KernelArgs::k_order. Where that
  /// leaves a choice, the loop starts `stagger` steps in, and wraps round: neighbours then use other memory
  /// channels.
  DEVICE MainLoop(const Lines& a, const Lines& b, int depth, int order, int stagger)
      : a_(a), b_(b), steps_(most(depth - 1, 0) / kStepDepth + 1), direction_(order < 0 ? -1 : 1) {
    // Only the first load can stop short, so a ragged last step goes first.
    const bool is_ragged = depth % kStepDepth != 0 || a_.ends_inside_dword() || b_.ends_inside_dword();
    const int first = is_ragged || order < 0 ? steps_ - 1 : order == 0 && stagger < steps_ ? stagger : 0;
    const int first_depth = least(depth - first * kStepDepth, kStepDepth);
    a_.load_first(first, first_depth);
    b_.load_first(first, first_depth);
    loading_ = uniform(after(first));
    a_.aim(loading_, steps_ > 1);
    b_.aim(loading_, steps_ > 1);
    unrolled<0, kMoves>([&](auto nth) INLINED { move<nth.value>(), pin(); });
    if (is_ragged) {
      sync_group();
      a_.patch(first, first_depth);
      b_.patch(first, first_depth);
    }
    sync_group();
    unrolled<0, kEarlyReads>([&](auto nth) INLINED { read<nth.value>(); });
    await_lds();
  }

  DEVICE int steps_left() const { return left_; }

  /// Runs one step or more, until `later` are left. A Product has `kMfmas` MFMAs in a step, and makes the nth
  /// by `multiply<n>(sets)`. The first kMfmasPerSet must use only set 0, and as many at the end only set 1.
  template <class Product>
  DEVICE void run(Product& product, int later = 0) {
    // The barriers come after so many MFMAs. Reads and writes end a little before they are awaited.
    // The largest patch reads more slowly still, to save a fragment's registers.
    constexpr int kMfmas = Product::kMfmas, kFree = kMfmasPerSet * (kAtomsM * kAtomsN == 32 ? 9 : 8) / 8;
    constexpr int kFull = kMfmas - most(least(kMfmasPerSet / 2, 2 * kEarlyReads + 8), 1);
#pragma unroll 1
    do {
      unrolled<0, kMfmas>([&](auto mfma) INLINED {
        constexpr int kAt = mfma.value;
        product.template multiply<kAt>(sets_);
        pin();
        spread<kAt, 0, kFree - kFree / 10, kReads - kEarlyReads>(
            [&](auto nth) INLINED { read<kEarlyReads + nth.value>(); });
        spread<kAt, 0, kFree, 2>([&](auto nth) INLINED { aim<nth.value>(); });
        if constexpr (kAt == kFree - 1) pin(), sync_group();
        spread<kAt, kFree, kFull - (kFull - kFree) / 12, kMoves>([&](auto nth)
                                                                     INLINED { move<nth.value>(); });
        if constexpr (kAt == kFull - 1) pin(), sync_group();
        spread<kAt, kFull, kMfmas - (kMfmas - kFull) / 3, kEarlyReads>([&](auto nth)
                                                                           INLINED { read<nth.value>(); });
        pin();
      });
      await_lds();  // One wait, in place of one for each fragment.
    } while (--left_ > later);
  }

 private:
  static constexpr int kReads = 2 * (kAtomsM + kAtomsN), kEarlyReads = kAtomsN + least(kAtomsM, 2);
  static constexpr int kMoves = Loader<SideA>::kMoves + Loader<SideB>::kMoves;

  /// Deals `kCount` events evenly to the MFMAs [kBegin, kEnd), and visits those of MFMA `kAt`.
  template <int kAt, int kBegin, int kEnd, int kCount, class Visit>
  static DEVICE void spread(const Visit& visit) {
    if constexpr (kAt >= kBegin && kAt < kEnd) {
      constexpr int kSpan = kEnd - kBegin;
      unrolled<((kAt - kBegin) * kCount + kSpan - 1) / kSpan,
               ((kAt + 1 - kBegin) * kCount + kSpan - 1) / kSpan>(visit);
    }
  }

  DEVICE int after(int step) const { return step + direction_ == steps_ ? 0 : step + direction_; }

  template <int kOperand>
  DEVICE void aim() {
    if constexpr (kOperand == 0) {
      loading_ = STAGGER != 0 ? after(loading_) : loading_ + direction_;
      a_.aim(loading_, left_ > 2);
    } else {
      b_.aim(loading_, left_ > 2);
    }
  }

  template <int kNth>
  DEVICE void move() {
    if constexpr (kNth < Loader<SideA>::kMoves) {
      a_.move<kNth>();
    } else {
      b_.move<kNth - Loader<SideA>::kMoves>();
    }
  }

  template <class S>
  static DEVICE u32 first_fragment(int half) {
    return kept(
        S::place(S::wave_row() + lane_index() % kAtom, (half * 4 + lane_index() / kAtom) * kVectorBytes));
  }

  /// In the order in which the MFMAs need them.
  template <int kNth>
  DEVICE void read() {
    constexpr int kSet = kNth / (kReads / 2), kInSet = kNth % (kReads / 2);
    if constexpr (kInSet < kAtomsN) {
      sets_[kSet].b[kInSet] = in_stage<Words4>(from_b_[kSet] + kInSet * kAtom * kRowBytes);
    } else {
      sets_[kSet].a[kInSet - kAtomsN] =
          in_stage<Words4>(from_a_[kSet] + (kInSet - kAtomsN) * kAtom * kRowBytes);
    }
  }

  Loader<SideA> a_;
  Loader<SideB> b_;
  const int steps_, direction_;
  int left_ = steps_;
  int loading_;  ///< The step that is on its way into registers.
  const u32 from_a_[2] = {first_fragment<SideA>(0), first_fragment<SideA>(1)};
  /// Pieces pair A's high half with B's low one.
  const u32 from_b_[2] = {first_fragment<SideB>(PIECES), first_fragment<SideB>(1 - PIECES)};
  Fragments sets_[2];
};
