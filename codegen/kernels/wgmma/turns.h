// Which of a block's tiles a consumer multiplies. With PINGPONG the two take turns at the matrix unit, each
// with every other tile. Otherwise both work on every tile, and never wait for each other.
#pragma once

#include "codegen/kernels/wgmma/ring.h"
#include "codegen/kernels/wgmma/tiles.h"

class Turns {
 public:
  DEVICE Turns(const KernelArgs& args, int group)
      : items_(count_of_items(args)), walk_(own_items(args).after(PINGPONG ? group : 0)), group_(group) {}

  DEVICE bool remain() const { return walk_.item < items_; }
  DEVICE void next() { walk_ = walk_.after(PINGPONG ? 2 : 1); }

  /// Moves `stage` past the other consumer's tile. Ping-pong never splits K, so all take as many stages.
  DEVICE void await(Stage& stage, int stages_of_tile) const {
    if (!PINGPONG || walk_.is_first()) return;
    stage.skip(stages_of_tile);
    sync_threads(kTurnBarrier + group_, 2 * kWarpgroup);
  }

  /// An mbarrier tells only two phases apart, so the other consumer may not start before the last
  /// `stages_left` stages of this tile, from `stage` on, have arrived.
  DEVICE void pass(Stage stage, int stages_left) const {
    if (!PINGPONG || walk_.after(1).item >= items_) return;
    for (int i = 0; i < stages_left; ++i, stage.next()) stage.await_full();
    signal_threads(kTurnBarrier + 1 - group_, 2 * kWarpgroup);
  }

 private:
  u32 items_;
  ItemWalk walk_;
  int group_;
};
