// The producer: one thread that fills the ring by TMA, with a tile's K steps and then, if needed, its part of
// C.
#pragma once

#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/common/prefetch.h"
#include "codegen/kernels/wgmma/ring.h"

/// The loads of one operand of one tile. `kSharers` blocks of the cluster need the same data; each loads a
/// part for all.
///
/// TMA is slow to fill lines with zeros where a box overhangs its tensor. So a K-major operand has a second
/// map, whose box holds just the last lines. The stage's other lines stay stale, and feed only sums that are
/// never stored. Pieces do overhang, as their guard looks at every sum.
template <class Staged, int kSharers>
class OperandLoads {
 public:
  DEVICE OperandLoads(const TensorMap& whole, const TensorMap& edge, int line, int extent, int part,
                      Member member)
      : map_(&whole), line_(line), part_(part), member_(member) {
    const int lines = kPieces ? Staged::kLines : most(least(extent - line, Staged::kLines), 0);
    if (Staged::kKMajor) {
      const int own = lines - part * kBoxRows;
      if (own < kBoxRows) map_ = &edge;
      boxes_ = own > 0;
      bytes = lines * kLineBytes;
    } else {
      boxes_ = (lines + kStepK - 1) / kStepK;
      bytes = boxes_ * kStepK * Staged::kRowBytes;
    }
  }

  DEVICE void issue(u32 to, int k, u32 barrier, u16 sharers) const {
#pragma unroll
    for (int box = 0; box < kBoxes; ++box) {
      if (box >= boxes_) break;
      const u32 address = to + (box * kStepK + part_ * kBoxRows) * Staged::kRowBytes;
      const BoxOrigin at = Staged::kKMajor ? BoxOrigin{k, line_ + part_ * kBoxRows, member_}
                                           : BoxOrigin{line_ + box * kStepK, k + part_ * kBoxRows, member_};
      if (kSharers == 1) tma_load(address, *map_, at, barrier);
      if (kSharers > 1) tma_multicast(address, *map_, at, barrier, sharers);
    }
  }

  int bytes;  ///< That arrive in one step, from all sharers.

 private:
  static constexpr int kBoxes = Staged::kKMajor ? 1 : (Staged::kLines + kStepK - 1) / kStepK;
  static constexpr int kBoxRows = (Staged::kKMajor ? Staged::kLines : kStepK) / kSharers;

  const TensorMap* map_;
  int line_, part_, boxes_;
  Member member_;
};

/// What the producer must fetch for each tile.
struct Needs {
  bool product;  ///< Not when alpha is zero: A and B must not be read then.
  bool c, c_in_ring;
};

/// Brings a tile's part of C into L2 over its last steps. All at once, it would hold up the loads of A and B.
/// The largest tiles leave the producer no registers for it.
class PrefetchOfC {
 public:
  DEVICE PrefetchOfC(const KernelArgs& args, const Tile& tile, bool wanted) {
    if (PRODUCER_REGISTERS < 56 || !wanted || tile.row + TILE_M > args.m ||
        !holds_runs<16 / sizeof(Out)>(args.c))
      return;
    next_ = member_of<const Out>(args.c, tile.member) + tile.row + tile.column * args.c.ld;
    steps_ = least(steps_of(tile), kSteps);
    columns_ = least<i64>(args.n - tile.column, kTileColumns);
  }

  DEVICE void advance(const KernelArgs& args, int steps_left) {
#pragma unroll 1
    for (; columns_ * steps_ > (steps_left - 1) * kTileColumns; --columns_, next_ += args.c.ld) {
      prefetch_bulk(next_, TILE_M * sizeof(Out));
    }
  }

 private:
  static constexpr int kSteps = 16;

  const Out* next_ = nullptr;
  int columns_ = 0, steps_ = 0;
};

DEVICE void load_operands(const KernelArgs& args, const TensorMaps& maps, const PrepassArgs& pieces,
                          const Tile& tile, bool prefetches_c, Stage& stage) {
  const u32 rank = kClusterBlocks == 1 ? 0 : rank_in_cluster();
  const int part_b = rank % CLUSTER_M, part_a = rank / CLUSTER_M % CLUSTER_N;
  const u16 share_a = (1 | 1 << CLUSTER_M * (CLUSTER_N - 1)) << (rank - part_a * CLUSTER_M);
  const u16 share_b = ((1 << CLUSTER_M) - 1) << (rank - part_b);
  const auto member = [&](const MatrixArg& matrix, const CopyArg& copy) {
    return kPieces ? strided_member(copy.stride, tile.member) : member_in_map(matrix, tile.member);
  };
  const OperandLoads<TileA, CLUSTER_N> a(maps.a, maps.a_edge, tile.row, args.m, part_a,
                                         member(args.a, pieces.a));
  const OperandLoads<TileB, CLUSTER_M> b(maps.b, maps.b_edge, tile.column * kParts, args.n, part_b,
                                         member(args.b, pieces.b));
  PrefetchOfC c(args, tile, prefetches_c);
  int k = tile.k_begin * kParts * kPlanes;
#pragma unroll 1
  for (int step = 0, steps = steps_of(tile); step < steps; ++step, stage.next()) {
    stage.await_empty();
    if (step == 0) stage.announce(tile);
    arrive_expecting(stage.full(), (a.bytes + b.bytes) * kPlanes);
#pragma unroll
    for (int plane = 0; plane < kPlanes; ++plane, k += kStepK) {
      a.issue(stage.a(plane), k, stage.full(), share_a);
      b.issue(stage.b(plane), k, stage.full(), share_b);
    }
    c.advance(args, steps - step);
  }
}

DEVICE void load_c(const KernelArgs& args, const TensorMap& map, const Tile& tile, Stage& stage) {
  const Member member = member_in_map(args.c, tile.member);
#pragma unroll 1
  for (int first = 0; first < kBoxesOfGroup; first += kBoxesPerStage, stage.next()) {
    const int end = least(first + kBoxesPerStage, kBoxesOfGroup);
    stage.await_empty();
    arrive_expecting(stage.full(), (end - first) * kGroupsPerTile * kBoxBytes);
#pragma unroll 1
    for (int box = first; box < end; ++box) {
#pragma unroll
      for (int group = 0; group < kGroupsPerTile; ++group) {
        const BoxOrigin corner{static_cast<int>(tile.row) + Sums::first_row(group),
                               static_cast<int>(tile.column), member};
        tma_load(stage.c(group, box), map, origin_of_box(corner, box), stage.full());
      }
    }
  }
}

/// Blocks whose tile lies outside D still load their parts for the cluster. With no product, a tile gets one
/// empty stage that announces it.
DEVICE void produce_tiles(const KernelArgs& args, const TensorMaps& maps, const PrepassArgs& pieces,
                          u32 shared, Tile tile, Needs needs) {
  Stage stage{shared};
  for (ItemWalk walk = own_items(args);;) {
    if (!needs.product) {
      stage.await_empty();
      stage.announce(tile);
      arrive(stage.full());
      stage.next();
    } else {
      // The ring itself fetches C early enough for a short tile.
      const bool prefetches_c =
          needs.c && is_first_to_read_c(args, tile) && !(needs.c_in_ring && args.k <= STAGES * kStepK);
      load_operands(args, maps, pieces, tile, prefetches_c, stage);
    }
    if (needs.c_in_ring) load_c(args, maps.c, tile, stage);
    walk = walk.after(1);
    if (!walk.exists(args)) return;
    tile = tile_of(args, walk.item);
  }
}

/// The descriptors that the first loads will need.
DEVICE void prefetch_tensor_maps(const KernelArgs& args, const TensorMaps& maps) {
  prefetch_tensor_map(!kPieces && TileA::kKMajor && args.m < TILE_M / CLUSTER_N ? maps.a_edge : maps.a);
  prefetch_tensor_map(!kPieces && TileB::kKMajor && args.n < TILE_N / CLUSTER_M ? maps.b_edge : maps.b);
}
