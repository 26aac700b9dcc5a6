// The producer: one thread that fills the ring by TMA, with a tile's K steps and then, if needed, its part of
// C.
#pragma once

#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/common/prefetch.h"
#include "codegen/kernels/wgmma/ring.h"
#include "codegen/kernels/wgmma/tiles.h"

/// The loads of one operand of one tile. `kSharers` blocks of the cluster need the same data; each loads a
/// part for all.
///
/// TMA is slow to fill lines with zeros where a box overhangs its tensor. So a K-major operand has a second
/// map, whose box holds just the last lines, and a box that lies wholly outside is moved to the start. The
/// stage's other lines then hold anything, and feed only sums that are never stored. Boxes do overhang
/// (`kOverhangs`) where tiles start at any line, and under a guard, which looks at every sum.
template <class Staged, int kSharers, bool kOverhangs>
class OperandLoads {
 public:
  DEVICE OperandLoads(const TensorMap& whole, const TensorMap& edge, int line, int extent, int part,
                      Member member)
      : map_(&whole), part_(part), member_(member) {
    const auto inside = [&](int first) { return kOverhangs || first < extent ? first : 0; };
    if constexpr (Staged::kKMajor) {
#pragma unroll
      for (int sharer = 0; sharer < kSharers; ++sharer) {
        const int first = kSharers == 1 && kClusterBlocks == 1 ? line : inside(line + sharer * kBoxRows);
        const int lines = kOverhangs ? kBoxRows : least(extent - first, kBoxRows);
        bytes += lines * kLineBytes;
        if (sharer != part) continue;
        lines_[0] = first;
        if (lines < kBoxRows) map_ = &edge;
      }
    } else {
      bytes = Staged::kBytes;
#pragma unroll
      for (int box = 0; box < kBoxes; ++box) lines_[box] = inside(line + box * kStepK);
    }
  }

  DEVICE void issue(u32 to, int k, u32 barrier, u16 sharers, bool streams = false) const {
#pragma unroll
    for (int box = 0; box < kBoxes; ++box) {
      const u32 address = to + (box * kStepK + part_ * kBoxRows) * Staged::kRowBytes;
      const BoxOrigin at = Staged::kKMajor ? BoxOrigin{k, lines_[box], member_}
                                           : BoxOrigin{lines_[box], k + part_ * kBoxRows, member_};
      if constexpr (kSharers > 1) {
        tma_multicast(address, *map_, at, barrier, sharers);
      } else if (streams) {
        tma_load_streaming(address, *map_, at, barrier);
      } else {
        tma_load(address, *map_, at, barrier);
      }
    }
  }

  int bytes = 0;  ///< That arrive in one step, from all sharers.

 private:
  static constexpr int kBoxes = Staged::kKMajor ? 1 : (Staged::kLines + kStepK - 1) / kStepK;
  static constexpr int kBoxRows = (Staged::kKMajor ? Staged::kLines : kStepK) / kSharers;

  const TensorMap* map_;
  int lines_[kBoxes] = {};  ///< Where each box starts.
  int part_;
  Member member_;
};

/// For swiglu, the slabs come from the two halves of A in turn, one box each.
class GatedLoads {
 public:
  DEVICE GatedLoads(const KernelArgs& args, const TensorMap& map, const Tile& tile, int part, Member member)
      : map_(map), first_gate_(tile.row / 2), half_(args.m / 2), part_(part), member_(member) {}

  DEVICE void issue(u32 to, int k, u32 barrier, u16 sharers, bool) const {
    const int share = part_ * kSlabRows / CLUSTER_N;
#pragma unroll
    for (int slab = 0; slab < TILE_M / kSlabRows; ++slab) {
      const int row = first_gate_ + slab % 2 * half_ + slab / 2 * kSlabRows;
      const u32 address = to + (slab * kSlabRows + share) * kLineBytes;
      const BoxOrigin at =
          TileA::kKMajor ? BoxOrigin{k, row + share, member_} : BoxOrigin{row, k + share, member_};
      if (CLUSTER_N == 1) tma_load(address, map_, at, barrier);
      if (CLUSTER_N > 1) tma_multicast(address, map_, at, barrier, sharers);
    }
  }

  static constexpr int bytes = TileA::kBytes;

 private:
  const TensorMap& map_;
  int first_gate_, half_, part_;
  Member member_;
};

/// A layer with few tokens reads its weights once, and they would push its activations and outputs out of L2.
/// Small weights may well stay there from call to call.
constexpr bool kMayStream = sizeof(In) <= 2 && TILE_N <= 128 && CLUSTER_N == 1 && !kGated && !kGrouped;
DEVICE bool streams_weights(const KernelArgs& args) {
  constexpr i64 kLeastElements = (8 << 20) / sizeof(In);
  return kMayStream && args.n <= least(2 * TILE_N, 128) && args.m * args.k >= kLeastElements;
}

DEVICE auto loads_of_a(const KernelArgs& args, const TensorMaps& maps, const Tile& tile, int part,
                       Member member) {
  if constexpr (kGated) {
    return GatedLoads(args, maps.a, tile, part, member);
  } else {
    return OperandLoads<TileA, CLUSTER_N, kGuarded>(maps.a, maps.a_edge, tile.row, args.m, part, member);
  }
}

/// What the producer must fetch for each tile.
struct Needs {
  bool product;  ///< Not when alpha is zero: A and B must not be read then.
  bool c_in_ring;
  bool c_ahead;  ///< Into L2.
};

/// By the whole warp: its votes tell the compiler that it agrees, which keeps the loops in uniform registers.
DEVICE Needs needs_of(const KernelArgs& args) {
  if (__builtin_expect(args.alpha_is_nonzero && args.beta_is_zero, true)) return {true};
  const Epilogue epilogue = epilogue_of(args);
  const bool product = !__all_sync(~0U, is_zero(epilogue.alpha));
  if (!__all_sync(~0U, epilogue.reads_c())) return {product};
  const bool in_ring = kHasBoxes && __all_sync(~0U, stores_in_eights(args, epilogue));
  // The ring itself fetches C early enough for a short tile. The largest tiles leave the producer too few
  // registers.
  const bool ahead = PRODUCER_REGISTERS > 40 && holds_runs<16 / sizeof(Out)>(args.c) &&
                     !(in_ring && args.k <= STAGES * kStepK);
  return {product, in_ring, __all_sync(~0U, ahead) != 0};
}

/// C comes into L2 over a tile's last steps. All at once, it would hold up the loads of A and B.
constexpr int kPrefetchSteps = 16;

DEVICE void prefetch_c(const KernelArgs& args, const Tile& tile, int first_column, int columns) {
  const Out* c =
      member_of<const Out>(args.c, tile.member) + tile.row + (tile.column + first_column) * args.c.ld;
  const int end = least<i64>(args.n - tile.column, least(first_column + columns, kTileColumns));
#pragma unroll 1
  for (int column = first_column; column < end; ++column, c += args.c.ld)
    prefetch_bulk(c, TILE_M * sizeof(Out));
}

DEVICE void load_operands(const KernelArgs& args, const TensorMaps& maps, const PrepassArgs& pieces,
                          const Tile& tile, bool c_ahead, Stage& stage) {
  const u32 rank = kClusterBlocks == 1 ? 0 : rank_in_cluster();
  const int part_b = rank % CLUSTER_M, part_a = rank / CLUSTER_M % CLUSTER_N;
  const u16 share_a = (1 | 1 << CLUSTER_M * (CLUSTER_N - 1)) << (rank - part_a * CLUSTER_M);
  const u16 share_b = ((1 << CLUSTER_M) - 1) << (rank - part_b);
  Member member_a = strided_member(kPieces ? pieces.a.stride : args.a.stride, tile.member);
  Member member_b = strided_member(kPieces ? pieces.b.stride : args.b.stride, tile.member);
  if (!kPieces && __builtin_expect(args.a.indirect | args.b.indirect, false)) {
    asm volatile("");  // Keeps this a branch, out of the way of the first load.
    member_a = member_in_map(args.a, tile.member);
    member_b = member_in_map(args.b, tile.member);
  }
  const auto a = loads_of_a(args, maps, tile, part_a, member_a);
  const OperandLoads<TileB, CLUSTER_M, kGuarded || kGrouped> b(maps.b, maps.b_edge, tile.column * kParts,
                                                               args.n, part_b, member_b);
  int k = tile.k_begin * kParts * kPlanes;
  const auto load_step = [&](bool first, bool streams) {
    stage.await_empty();
#pragma unroll
    for (int plane = 0; plane < kPlanes; ++plane, k += kStepK) {
      a.issue(stage.a(plane), k, stage.full(), share_a, streams);
      b.issue(stage.b(plane), k, stage.full(), share_b);
    }
    if (first) stage.announce(tile);
    arrive_expecting(stage.full(), (a.bytes + b.bytes) * kPlanes);
    stage.next();
  };

  // One thread does all this, so whatever precedes the first load adds to the kernel's time, and the first
  // loop sets the pace of narrow tiles.
  const bool streams = streams_weights(args);
  load_step(true, streams);
  const int steps = steps_of(tile) - 1;
  const bool prefetches_c = c_ahead && is_first_to_read_c(args, tile) && tile.row + TILE_M <= args.m;
  const int last_steps = prefetches_c ? least(steps, kPrefetchSteps) : 0;
  if (streams) {
#pragma unroll 1
    for (int step = last_steps; step < steps; ++step) load_step(false, true);
  } else {
#pragma unroll 1
    for (int step = last_steps; step < steps; ++step) load_step(false, false);
  }
#pragma unroll 1
  for (int step = 0; step < last_steps; ++step) {
    constexpr int kColumns = (kTileColumns + kPrefetchSteps - 1) / kPrefetchSteps;
    load_step(false, streams);
    prefetch_c(args, tile, step * kColumns, step + 1 == last_steps ? kTileColumns : kColumns);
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
                          u32 shared, Tile first, Needs needs) {
  Stage stage{shared};
  for_each_own_tile(args, first, [&](const Tile& tile) {
    if (__builtin_expect(needs.product, true)) {
      load_operands(args, maps, pieces, tile, needs.c_ahead, stage);
    } else {
      stage.await_empty();
      stage.announce(tile);
      arrive(stage.full());
      stage.next();
    }
    if (needs.c_in_ring) load_c(args, maps.c, tile, stage);
  });
}

/// The descriptors that the loads will need.
DEVICE void prefetch_tensor_maps(const KernelArgs& args, const TensorMaps& maps) {
  const auto prefetch_both = [](const TensorMap& whole, const TensorMap& edge, bool has_edge, u32 extent,
                                u32 box) {
    if (!has_edge || extent >= box) prefetch_tensor_map(whole);
    if (has_edge && extent % box != 0) prefetch_tensor_map(edge);
  };
  prefetch_both(maps.a, maps.a_edge, !kGuarded && !kGated && TileA::kKMajor, args.m, TILE_M / CLUSTER_N);
  prefetch_both(maps.b, maps.b_edge, !kGuarded && !kGrouped && TileB::kKMajor, args.n, TILE_N / CLUSTER_M);
}
