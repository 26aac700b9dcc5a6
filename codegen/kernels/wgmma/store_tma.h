// The fast store for 16-bit results: the epilogue in registers, with C from the ring, and then TMA.
#pragma once

#include "codegen/kernels/wgmma/ring.h"
#include "codegen/kernels/wgmma/store_across.h"
#include "codegen/kernels/wgmma/store_general.h"

/// With HOLD, half of a warpgroup's boxes wait in registers until the next tile is under way, so that it can
/// start while the first half drains. `T` is Out, a parameter so that wider types compile.
template <class T = Out, class S = Sums>
class TmaStore {
 public:
  using Held = Sums;  ///< How it wants the sums to lie in registers.

  DEVICE TmaStore(const KernelArgs& args, const TensorMaps& maps, u32 shared, int group, Epilogue epilogue)
      : epilogue(epilogue),
        reads_c_(!kGated && !AUX && __all_sync(~0U, epilogue.reads_c())),
        staging_(args, maps, shared, group),
        group_(group) {}

  DEVICE int stages_of_c() const { return reads_c_ ? kStagesOfC : 0; }

  /// Runs while the tile's first steps are multiplied.
  DEVICE void prepare(const KernelArgs& args, const Tile& tile) {
    flush();
    to_ = {{static_cast<int>(row_of_a(args, tile, Sums::first_row(group_))), static_cast<int>(tile.column),
            member_in_map(args.d, tile.member)},
           static_cast<int>(end_of_columns(args, tile))};
  }

  DEVICE void store(const KernelArgs& args, const Tile& tile, Stage& stage, S& sums) {
    if constexpr (kHasBoxes && (Epilogue::kScalesColumns || !kSame<Acc, Scalar>)) {
      SumsOf<Value> values;
#pragma unroll
      for (int j = 0; j < Sums::kColumns; ++j) {
        const float scale = epilogue.scale_of_column(args, least(tile.column + Sums::column(j), args.n - 1));
#pragma unroll
        for (int i = 0; i < Sums::kRows; ++i) values.real_at(i, j) = Epilogue::scaled(sums.at(i, j), scale);
      }
      store_scaled(args, tile, stage, values);
    } else if constexpr (kHasBoxes) {
      store_scaled(args, tile, stage, sums);
    }
  }

  /// Staging must outlive TMA's reads.
  DEVICE void finish() {
    flush();
    staging_.await_free();
  }

  const Epilogue epilogue;

 private:
  using Value = AccOf<T>;

  static constexpr int kBoxes = kHasBoxes ? kBoxesOfGroup : 0;
  static constexpr int kSentBoxes = HOLD ? STAGED_BOXES : kBoxes;
  static constexpr int kSentEights = kSentBoxes * kEightsPerBox;
  static constexpr int kHeldEights = kBoxes * kEightsPerBox - kSentEights;
  static_assert(kHeldEights <= kSentEights);

  DEVICE static constexpr int row_of(int eight, int half) { return eight / kEightsPerSlab * 2 + half; }
  DEVICE static constexpr int column_of(int eight) { return eight % kEightsPerSlab * 2; }

  DEVICE void store_scaled(const KernelArgs& args, const Tile& tile, Stage& stage, auto& sums) {
    const auto row_at = [&](int i) -> MemberRow {
      return {tile.member, least(row_of_a(args, tile, Sums::row(group_, i)), args.m - 1)};
    };
    Value bias[Sums::kRows] = {};
    if (args.bias != nullptr) {
#pragma unroll
      for (int i = 0; i < Sums::kRows; ++i) bias[i] = Epilogue::bias_of(args, row_at(i));
    }
    Epilogue of_row[Sums::kRows];
#pragma unroll
    for (int i = 0; i < Sums::kRows; ++i) of_row[i] = epilogue.of_row(args, row_at(i));
#if WITH_TRIANGLE
    if (args.mirrored) store_mirror_image(args, tile, sums);
#endif
    if (__builtin_expect(!reads_c_, true))
      return activate_and_send(args, [&](int i, int j) { return of_row[i].finish(sums.at(i, j), bias[i]); });
    // The matrix unit idles meanwhile, so a plain residual is spared the multiplication by beta.
    if (__all_sync(~0U, args.bias == nullptr && is_zero(epilogue.beta + Value{-1}))) {
      finish_with_c(stage, sums, [&](Value sum, Value c, int i) { return of_row[i].finish(sum, c); });
    } else {
      finish_with_c(stage, sums, [&](Value sum, Value c, int i) {
        return of_row[i].finish(sum, epilogue.addend(c, bias[i]));
      });
    }
    activate_and_send(args, [&](int i, int j) { return sums.at(i, j); });
  }

#if WITH_TRIANGLE
  /// Near the diagonal another tile may store the same outputs, but it has the same bits for them.
  DEVICE void store_mirror_image(const KernelArgs& args, const Tile& tile, const auto& sums) const {
    staging_.take();
    const auto pair_of = in_pairs([&](int i, int j) { return epilogue.finish(sums.at(i, j), Value{}); });
#pragma unroll
    for (int slab = 0; slab < kSlabs; ++slab) {
      store_across({args, tile, tile.column, tile.row + Sums::first_row(group_) + slab * kSlabRows}, group_,
                   [&](int eight, int half) { return pair_of(slab * kEightsPerSlab + eight, half); });
    }
  }
#endif

  /// Finishes the sums in place as C comes through the ring. `finish` takes a sum, its C and its row.
  DEVICE void finish_with_c(Stage& stage, auto& sums, auto finish) const {
    const u32 place = place_of_lane();
#pragma unroll
    for (int eight = 0; eight < kBoxes * kEightsPerBox; ++eight) {
      constexpr int kEightsPerStage = kBoxesPerStage * kEightsPerBox;
      if (eight % kEightsPerStage == 0) stage.await_full();
      const auto pairs = load_transposed(stage.c(group_, 0) + place + eight % kEightsPerStage * kEightBytes);
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        const int i = row_of(eight, e / 2);
        auto& sum = sums.real_at(i, column_of(eight) + e % 2);
        sum = finish(sum, widen_half<T>(pairs.at[e / 2], e % 2), i);
      }
      if ((eight + 1) % kEightsPerStage != 0 && eight + 1 != kBoxes * kEightsPerBox) continue;
      sync_wave();
      stage.release();
      stage.next();
    }
  }

  /// Turns a function of row and column into one of eight and half.
  DEVICE static auto in_pairs(auto value_at) {
    return [=](int eight, int half) {
      const int i = row_of(eight, half), j = column_of(eight);
      return narrow_pair<T>(value_at(i, j), value_at(i, j + 1));
    };
  }

  DEVICE void activate_and_send(const KernelArgs& args, auto value_at) {
#if WITH_FUSION
    // For swiglu, the rows of the second slab are what the gates of the first multiply.
    const auto gated_at = [&](int i, int j) { return value_at(i + 2, j); };
    if constexpr (AUX) staging_.template send<0, kBoxes, true>(to_, in_pairs(value_at));
    if constexpr (AUX && kGated) {
      Destination second_half = to_;
      second_half.corner.inner += args.m / 2;
      staging_.template send<0, kBoxes, true>(second_half, in_pairs(gated_at));
    }
    const auto pair_of = in_pairs([&](int i, int j) {
      return kGated ? activate(value_at(i, j)) * gated_at(i, j) : activate(value_at(i, j));
    });
#else
    const auto pair_of = in_pairs(value_at);
#endif
    staging_.template send<0, kSentBoxes>(to_, pair_of);
#pragma unroll
    for (int eight = 0; eight < kHeldEights; ++eight) {
      held_[eight][0] = pair_of(kSentEights + eight, 0);
      held_[eight][1] = pair_of(kSentEights + eight, 1);
    }
    holding_ = kHeldEights > 0;
  }

  /// Sends the boxes that were held back.
  DEVICE void flush() {
    if constexpr (kHeldEights > 0) {
      if (!holding_) return;
      staging_.template send<kSentBoxes, kBoxes>(
          to_, [&](int eight, int half) { return held_[eight - kSentEights][half]; });
      holding_ = false;
    }
  }

  const bool reads_c_;
  const Staging staging_;
  const int group_;
  Destination to_{};
  u32 held_[kHeldEights > 0 ? kHeldEights : 1][2] = {};
  bool holding_ = false;
};
