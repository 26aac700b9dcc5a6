// The fast store for 16-bit results: through shared memory and TMA, which clips them to D.
#pragma once

#include "codegen/kernels/wgmma/ring.h"
#include "codegen/kernels/wgmma/store_general.h"

/// Staging may hold only half of a warpgroup's boxes. The rest wait in registers until the next tile is under
/// way, so that it can start while the first half drains. `T` is Out, a parameter so that wider types
/// compile.
template <class T = Out, class S = Sums>
class TmaStore {
 public:
  DEVICE TmaStore(const TensorMap& map, u32 shared, int group, Epilogue epilogue)
      : epilogue(epilogue),
        map_(map),
        staging_(shared + kStagingOffset + group * STAGING_BYTES),
        group_(group),
        reads_c_(__all_sync(~0U, epilogue.reads_c())) {
    if (leads()) prefetch_tensor_map(map);
  }

  DEVICE int stages_of_c() const { return reads_c_ ? kStagesOfC : 0; }

  /// Runs while the tile's first steps are multiplied.
  DEVICE void prepare(const KernelArgs& args, const Tile& tile) {
    flush();
    corner_ = {static_cast<int>(tile.row) + Sums::first_row(group_), static_cast<int>(tile.column),
               member_in_map(args.d, tile.member)};
  }

  DEVICE void store(const KernelArgs& args, const Tile& tile, Stage& stage, S& sums) {
    if constexpr (kHasBoxes) {
      Sum bias[Sums::kRows] = {};
      if (args.bias != nullptr) {
#pragma unroll
        for (int i = 0; i < Sums::kRows; ++i)
          bias[i] =
              Epilogue::bias_of(args, {tile.member, least(tile.row + Sums::row(group_, i), args.m - 1)});
      }
      if (__builtin_expect(!reads_c_, true))
        return send_or_hold([&](int i, int j) { return epilogue.finish(sums.at(i, j), bias[i]); });
      // The matrix unit idles meanwhile, so a plain residual is spared the multiplication by beta.
      if (__all_sync(~0U, args.bias == nullptr && is_zero(epilogue.beta + make_number(-1)))) {
        finish_with_c(stage, sums, [](Sum c, int) { return c; });
      } else {
        finish_with_c(stage, sums, [&](Sum c, int i) { return epilogue.addend(c, bias[i]); });
      }
      send_or_hold([&](int i, int j) { return sums.at(i, j); });
    }
  }

  /// Staging must outlive TMA's reads.
  DEVICE void finish() {
    flush();
    if (leads()) await_stores_read();
  }

  const Epilogue epilogue;

 private:
  using Sum = typename Traits<T>::Acc;

  // Columns count in eights, slab after slab. In each eight a thread has two pairs, in rows 8 apart.
  static constexpr int kEightsPerSlab = TILE_N / 8, kEightsPerBox = STORE_COLUMNS / 8;
  static constexpr int kBoxes = kHasBoxes ? kBoxesOfGroup : STAGED_BOXES;
  static constexpr int kStagedEights = STAGED_BOXES * kEightsPerBox;
  static constexpr int kHeldEights = kBoxes * kEightsPerBox - kStagedEights;
  static_assert(kHeldEights <= kStagedEights);

  /// The same thread each time.
  DEVICE static bool leads() { return __all_sync(~0U, thread_id() % kWarpgroup < 32) && elected(); }

  DEVICE static constexpr int row_of(int eight, int half) { return eight / kEightsPerSlab * 2 + half; }
  DEVICE static constexpr int column_of(int eight) { return eight % kEightsPerSlab * 2; }

  /// Where this lane points in an eight. A column is one swizzled line, in which each warp's 16 rows take two
  /// 16-byte cells.
  DEVICE static u32 place_of_lane() {
    u32 thread = thread_id();
    if (kSlabs > 1)
      asm volatile("" : "+r"(thread));  // Or the result would take up registers throughout the main loop.
    const u32 lane = thread % 32, cell = thread / 32 % 4 * 2 + lane / 8 % 2;
    return lane % 8 * kLineBytes + (cell ^ lane % 8) * 16;
  }

  /// Finishes the sums in place as C comes through the ring. `addend_of` takes a value of C and its row.
  template <class AddendOf>
  DEVICE void finish_with_c(Stage& stage, S& sums, AddendOf addend_of) const {
    const u32 place = place_of_lane();
#pragma unroll
    for (int eight = 0; eight < kBoxes * kEightsPerBox; ++eight) {
      constexpr int kEightsPerStage = kBoxesPerStage * kEightsPerBox;
      if (eight % kEightsPerStage == 0) stage.await_full();
      const auto pairs =
          load_transposed(stage.c(group_, 0) + place + eight % kEightsPerStage * 8 * kLineBytes);
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        const int i = row_of(eight, e / 2);
        auto& sum = sums.real_at(i, column_of(eight) + e % 2);
        sum = epilogue.finish(sum, addend_of(widen_half<T>(pairs.at[e / 2], e % 2), i));
      }
      if ((eight + 1) % kEightsPerStage != 0 && eight + 1 != kBoxes * kEightsPerBox) continue;
      sync_wave();
      stage.release();
      stage.next();
    }
  }

  template <class ResultAt>
  DEVICE void send_or_hold(ResultAt result_at) {
    const auto pair_of = [&](int eight, int half) {
      const int i = row_of(eight, half), j = column_of(eight);
      return narrow_pair<T>(result_at(i, j), result_at(i, j + 1));
    };
    send<0, STAGED_BOXES>(pair_of);
#pragma unroll
    for (int eight = 0; eight < kHeldEights; ++eight) {
      held_[eight][0] = pair_of(kStagedEights + eight, 0);
      held_[eight][1] = pair_of(kStagedEights + eight, 1);
    }
    holding_ = kHeldEights > 0;
  }

  /// Sends the boxes that were held back.
  DEVICE void flush() {
    if (!holding_) return;
    send<STAGED_BOXES, kBoxes>([&](int eight, int half) { return held_[eight - kStagedEights][half]; });
    holding_ = false;
  }

  template <int kFirstBox, int kEndBox, class PairOf>
  DEVICE void send(PairOf pair_of) const {
    if (leads()) await_stores_read();
    sync_threads(kStagingBarrier + group_, kWarpgroup);
    const u32 address = staging_ + place_of_lane();
#pragma unroll
    for (int eight = kFirstBox * kEightsPerBox; eight < kEndBox * kEightsPerBox; ++eight) {
      store_transposed(address + (eight - kFirstBox * kEightsPerBox) * 8 * kLineBytes, pair_of(eight, 0),
                       pair_of(eight, 1));
    }
    fence_for_tma();
    sync_threads(kStagingBarrier + group_, kWarpgroup);
    if (!leads()) return;
#pragma unroll
    for (int box = kFirstBox; box < kEndBox; ++box) {
      tma_store(map_, origin_of_box(corner_, box), staging_ + (box - kFirstBox) * kBoxBytes);
    }
    commit_stores();
  }

  const TensorMap& map_;
  const u32 staging_;
  const int group_;
  const bool reads_c_;
  BoxOrigin corner_{};
  u32 held_[kHeldEights > 0 ? kHeldEights : 1][2] = {};
  bool holding_ = false;
};
