// The fast store for 16-bit results: through shared memory and TMA, which clips them to D.
#pragma once

#include "codegen/kernels/wgmma/store_general.h"

/// A warpgroup's results leave in boxes of one slab by STORE_COLUMNS. Staging may hold only half of them; the
/// rest wait in registers until `flush`, so that the next tile can start while the first half drains.
class TmaStore {
 public:
  /// TMA clips a column only to a multiple of 16 bytes.
  DEVICE static bool serves(const KernelArgs& args, Epilogue epilogue) {
    return !epilogue.reads_c() && args.splits == 1 && args.m % 8 == 0 && holds_runs<8>(args.d);
  }

  DEVICE TmaStore(const TensorMap& map, u32 shared, int group, Epilogue epilogue)
      : epilogue(epilogue),
        map_(map),
        staging_(shared + kStagingOffset + group * STAGING_BYTES),
        group_(group) {
    if (leads()) prefetch_tensor_map(map);
  }

  template <class T = Out, class S>
  DEVICE void store(const KernelArgs& args, const Tile& tile, S& sums) {
    if constexpr (sizeof(T) == 2) {
      origin_ = {static_cast<int>(tile.row) + Sums::first_row(group_), static_cast<int>(tile.column),
                 static_cast<int>(tile.member)};
      typename Traits<T>::Acc bias[Sums::kRows] = {};
      if (args.bias != nullptr) {
#pragma unroll
        for (int i = 0; i < Sums::kRows; ++i) {
          bias[i] = Epilogue::bias_of(args, least(tile.row + Sums::row(group_, i), args.m - 1));
        }
      }
      const auto pair_of = [&](int eight, int half) {
        const int i = eight / kEightsPerSlab * 2 + half, j = eight % kEightsPerSlab * 2;
        return narrow_pair<T>(epilogue.finish(sums.at(i, j), bias[i]),
                              epilogue.finish(sums.at(i, j + 1), bias[i]));
      };
      send<0, STAGED_BOXES>(pair_of);
#pragma unroll
      for (int eight = 0; eight < kHeldEights; ++eight) {
        held_[eight][0] = pair_of(kStagedEights + eight, 0);
        held_[eight][1] = pair_of(kStagedEights + eight, 1);
      }
      holding_ = kHeldEights > 0;
    }
  }

  DEVICE void flush() {
    if (!holding_) return;
    send<STAGED_BOXES, kBoxes>([&](int eight, int half) { return held_[eight - kStagedEights][half]; });
    holding_ = false;
  }

  /// Staging must outlive TMA's reads.
  DEVICE void finish() {
    flush();
    if (leads()) await_stores_read();
  }

  const Epilogue epilogue;

 private:
  // Columns count in eights, slab after slab.
  static constexpr int kEightsPerSlab = TILE_N / 8, kEightsPerBox = STORE_COLUMNS / 8;
  static constexpr int kBoxes = sizeof(Out) == 2 ? kSlabs * TILE_N / STORE_COLUMNS : STAGED_BOXES;
  static constexpr int kStagedEights = STAGED_BOXES * kEightsPerBox;
  static constexpr int kHeldEights = kBoxes * kEightsPerBox - kStagedEights;
  static_assert(kHeldEights <= kStagedEights);

  /// The same thread each time.
  DEVICE static bool leads() { return __all_sync(~0U, thread_id() % kWarpgroup < 32) && elected(); }

  template <int kFirstBox, int kEndBox, class PairOf>
  DEVICE void send(PairOf pair_of) const {
    if (leads()) await_stores_read();
    sync_threads(kStagingBarrier + group_, kWarpgroup);
    // A column is one swizzled line, in which each warp's 16 rows take two 16-byte cells.
    const u32 lane = thread_id() % 32, cell = thread_id() / 32 % 4 * 2 + lane / 8 % 2;
    const u32 address = staging_ + lane % 8 * kLineBytes + (cell ^ lane % 8) * 16;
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
      const int columns = box * STORE_COLUMNS;
      tma_store(
          map_,
          {origin_.inner + columns / TILE_N * kSlabRows, origin_.outer + columns % TILE_N, origin_.member},
          staging_ + (box - kFirstBox) * STORE_COLUMNS * kLineBytes);
    }
    commit_stores();
  }

  const TensorMap& map_;
  const u32 staging_;
  const int group_;
  BoxOrigin origin_{};
  u32 held_[kHeldEights > 0 ? kHeldEights : 1][2] = {};
  bool holding_ = false;
};
