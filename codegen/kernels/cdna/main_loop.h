// The main loop. A step's MFMAs are numbered (order.h), and every other instruction is pinned behind one:
//
//     | read the rest of the stage |B| write the next step to it, and |B| read its early fragments |
//                                      load the one after that
//
// At the first barrier B the stage is free, and at the second it is full. Each load has a whole step to
// arrive. Fragments are read no sooner than need be, so that a 256 x 256 tile fits the ordinary registers of
// eight waves: compilers allocate the accumulation registers badly.
#pragma once

#include "codegen/kernels/cdna/loader.h"
#include "codegen/kernels/cdna/order.h"
#include "codegen/kernels/cdna/scale_loader.h"

/// A lane's vector of each atom. Sixteen neighbouring lanes hold sixteen lines, and four such groups share
/// out K.
struct Fragments {
  Words4 a[kAtomsM], b[kAtomsN];
};

class MainLoop {
 public:
  /// Fills the stage with the first step of `depth` values of K. Where KernelArgs::k_order leaves a choice,
  /// the loop starts `stagger` steps in, and wraps round: neighbours then use other memory channels.
  DEVICE MainLoop(const KernelArgs& args, const Tile& tile, const Lines& a, const Lines& b, int depth,
                  int stagger)
      : a_(a),
        b_(b),
        scales_a_(args, tile, depth),
        scales_b_(args, tile, depth),
        steps_(most(depth - 1, 0) / kStepDepth + 1),
        direction_(order_of(args) < 0 ? -1 : 1) {
    const int order = order_of(args);
    // Only the first load can stop short, so a ragged last step goes first.
    const bool is_ragged = depth % kStepDepth != 0 || a_.ends_inside_dword() || b_.ends_inside_dword();
    const int first = is_ragged || order < 0 ? steps_ - 1 : order == 0 && stagger < steps_ ? stagger : 0;
    const int first_depth = least(depth - first * kStepDepth, kStepDepth);
    a_.load_first(first, first_depth);
    b_.load_first(first, first_depth);
    scales_a_.load_first(first);
    scales_b_.load_first(first);
    loading_ = uniform(after(first));
    unrolled<Span{0, kLoaders}>([&](auto nth) INLINED { loader<nth.value>().aim(loading_, steps_ > 1); });
    unrolled<Span{0, kMoves}>([&](auto nth) INLINED { move<nth.value>(), pin(); });
    if (is_ragged) {
      sync_group();
      a_.patch(first, first_depth);
      b_.patch(first, first_depth);
    }
    sync_group();
    unrolled<Span{0, kEarlyReads}>([&](auto nth) INLINED { read<nth.value>(); });
    await_lds();
  }

  DEVICE int steps_left() const { return left_; }

  /// Runs one step or more, until `later` are left. A Product makes a step's nth MFMA by `multiply<n>(sets)`.
  DEVICE void run(auto& product, int later = 0) {
    // Reads and writes end a little before they are awaited.
    constexpr int kFree = Order::kFree, kFull = Order::kFull;
    // Between chunks clang 22 moves it to a vector register, and then wraps each load in a loop over lanes.
    if (PIECES) loading_ = uniform(loading_);
    // Outside the MFMAs' lambda, or each MFMA would compile its own.
    const auto read_late = [&](auto nth) INLINED { read<kEarlyReads + nth.value>(); };
    const auto aim_loader = [&](auto nth) INLINED { aim<nth.value>(); };
    const auto make_move = [&](auto nth) INLINED { move<nth.value>(); };
    const auto read_early = [&](auto nth) INLINED { read<nth.value>(); };
#pragma unroll 1
    do {
      unrolled<Span{0, kMfmasPerStep}>([&](auto mfma) INLINED {
        constexpr int kAt = mfma.value;
        product.template multiply<kAt>(sets_);
        pin();
        unrolled<share_of(kAt, {0, kFree - kFree / 10}, Order::kReads - kEarlyReads)>(read_late);
        unrolled<share_of(kAt, {0, kFree}, kLoaders)>(aim_loader);
        if constexpr (kAt == kFree - 1) pin(), sync_group();
        unrolled<share_of(kAt, {kFree, kFull - (kFull - kFree) / 12}, kMoves)>(make_move);
        if constexpr (kAt == kFull - 1) pin(), sync_group();
        unrolled<share_of(kAt, Order::kEarly, kEarlyReads)>(read_early);
        pin();
      });
      // One wait, in place of one for each fragment, unless the last read has only just begun.
      if (!kAtomByAtom) await_lds();
    } while (--left_ > later);
  }

 private:
  static constexpr int kEarlyReads = Order::kEarlyReads, kLoaders = kScalesAlongK ? 4 : 2;
  static constexpr int kMovesOf[] = {Loader<SideA>::kMoves, Loader<SideB>::kMoves, ScaleLoader<true>::kMoves,
                                     ScaleLoader<false>::kMoves};
  static constexpr int kMoves = kMovesOf[0] + kMovesOf[1] + kMovesOf[2] + kMovesOf[3];

  /// Pieces are summed in the order of their scales. No solve, which asks for an order, has FP8.
  static DEVICE int order_of(const KernelArgs& args) { return PIECES ? 1 : kScalesAlongK ? 0 : args.k_order; }

  /// Deals `count` events evenly to `mfmas`, and gives those of the one `at`.
  static DEVICE constexpr Span share_of(int at, Span mfmas, int count) {
    if (at < mfmas.begin || at >= mfmas.end) return {};
    const int length = mfmas.end - mfmas.begin, before = (at - mfmas.begin) * count + length - 1;
    const Span events{before / length, (before + count) / length};
    return events.begin == events.end ? Span{} : events;
  }

  DEVICE int after(int step) const { return step + direction_ == steps_ ? 0 : step + direction_; }

  template <int kNth>
  DEVICE auto& loader() {
    if constexpr (kNth == 0) return a_;
    if constexpr (kNth == 1) return b_;
    if constexpr (kNth == 2) return scales_a_;
    if constexpr (kNth == 3) return scales_b_;
  }

  template <int kLoader>
  DEVICE void aim() {
    if constexpr (kLoader == 0) loading_ = STAGGER != 0 ? after(loading_) : loading_ + direction_;
    loader<kLoader>().aim(loading_, left_ > 2);
  }

  /// The loaders make their moves one after the other.
  template <int kNth, int kLoader = 0>
  DEVICE void move() {
    constexpr int kOwn = kMovesOf[kLoader];
    if constexpr (kNth < kOwn) {
      loader<kLoader>().template move<kNth>();
    } else {
      move<kNth - kOwn, kLoader + 1>();
    }
  }

  template <class S>
  static DEVICE u32 first_fragment(int half) {
    return kept(
        S::place(S::wave_row() + lane_index() % kAtom, (half * 4 + lane_index() / kAtom) * kVectorBytes));
  }

  template <int kNth>
  DEVICE void read() {
    constexpr int kAtomBytes = kAtom * kRowBytes;
    Order::read<kNth>([&](int set, int atom)
                          INLINED { sets_[set].a[atom] = in_lds<Words4>(from_a_[set] + atom * kAtomBytes); },
                      [&](int set, int atom)
                          INLINED { sets_[set].b[atom] = in_lds<Words4>(from_b_[set] + atom * kAtomBytes); });
  }

  Loader<SideA> a_;
  Loader<SideB> b_;
  ScaleLoader<true> scales_a_;
  ScaleLoader<false> scales_b_;
  const int steps_, direction_;
  int left_ = steps_;
  int loading_;  ///< The step that is on its way into registers.
  const u32 from_a_[2] = {first_fragment<SideA>(0), first_fragment<SideA>(1)};
  /// Two pieces pair A's high half with B's low one.
  const u32 from_b_[2] = {first_fragment<SideB>(kTwoPieces), first_fragment<SideB>(!kTwoPieces)};
  Fragments sets_[2];
};
