// A tile's sums leave through shared memory. There the block's K groups and the cluster's slices add up, in a
// fixed order, and from there D is written in whole lines, however the sums were dealt among threads.
#pragma once

#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/common/nvidia.h"
#include "codegen/kernels/common/redo.h"
#include "codegen/kernels/tiled/row_walk.h"

DEVICE constexpr int columns_that_fit() {
  int columns = TILE_N;
  while (K_GROUPS * column_offset(columns) * sizeof(Acc) > SHARED_BYTES) columns /= 2;
  return columns;
}

/// As many columns of a tile as shared memory holds at once.
template <bool kSwapped>
class Panel {
 public:
  static constexpr int kColumns = columns_that_fit();
  static_assert(TILE_N % kColumns == 0);

  DEVICE Panel(const KernelArgs& args, const Tile& tile, int first)
      : args_(args),
        tile_(tile),
        sums_(reinterpret_cast<Acc*>(shared_memory())),
        first_(first),
        column_(tile.column + first),
        rows_(least<Index>(product_rows(args) - tile.row, TILE_M) / (kGated ? 2 : 1)),
        end_(least<Index>(end_of_columns(args, tile) - tile.column - first, kColumns)) {}

  template <class Product>
  DEVICE void take(const Product& product) {
    Acc* const own = sums_ + product.group() * kGroupElements;
    product.for_each_run([&](int row, int column, const typename Product::Run& run) {
      const u32 place = column - first_;
      if (kColumns == TILE_N || place < kColumns) store_vector(own + column_offset(place) + row, run);
    });
  }

  DEVICE void add_groups() {
    for_each_run([&](Acc* run) {
      Vector<Acc, kRun> total = load_vector<kRun>(run);
#pragma unroll
      for (int group = 1; group < K_GROUPS; ++group) total += load_vector<kRun>(run + group * kGroupElements);
      store_vector(run, total);
    });
  }

  /// Redoes the sums that split or TF32 arithmetic left not finite.
  DEVICE void redo() {
    static_assert(!kSwapped);
    constexpr int kCount = 8;
#pragma unroll 1
    for (int item = thread_index(); item < TILE_M * kColumns / kCount; item += THREADS) {
      const int row = item % TILE_M, first = item / TILE_M * kCount;
      Acc sums[kCount];
#pragma unroll
      for (int j = 0; j < kCount; ++j)
        sums[j] = first + j < end_ ? sums_[column_offset(first + j) + row] : Acc{};
      redo_row<kCount>(
          args_, tile_, kGated ? gated_row(args_, tile_, row) : tile_.row + row,
          [&](int j) { return column_ + first + j; }, [&](int j) -> Acc& { return sums[j]; });
#pragma unroll
      for (int j = 0; j < kCount; ++j) sums_[column_offset(first + j) + row] = sums[j];
    }
  }

#if TARGET_SM >= 90
  /// Narrows the panel to this block's share of the columns, and adds up all slices' sums for them.
  DEVICE void add_cluster() {
    constexpr int kMostSlices = 8;
    const int columns = most(end_, 0);
    begin_ = share_of(columns, tile_.slice);
    end_ = share_of(columns, tile_.slice + 1);
    for_each_run([&](Acc* run) {
      Vector<Acc, kRun> parts[kMostSlices] = {};
#pragma unroll
      for (int slice = 0; slice < kMostSlices; ++slice) {
        if (slice < args_.splits)
          parts[slice] = load_vector<kRun>(static_cast<const Acc*>(shared_of_block(run, slice)));
      }
#pragma unroll
      for (int slice = 1; slice < kMostSlices; ++slice) parts[0] += parts[slice];
      store_vector(run, parts[0]);
    });
  }
#endif

  /// `kRows` above 1 needs D's rows to be a multiple of it, and C and D to be aligned to match.
  template <int kRows>
  DEVICE void store(Epilogue epilogue) const {
    constexpr int kHeight = kGated ? kGates : TILE_M;
    constexpr int kLanes = common_divisor(kHeight / kRows, THREADS);
    constexpr int kAcross = THREADS / kLanes;
    const int first = begin_ + static_cast<u32>(thread_index()) / kLanes;
    if (first >= end_) return;
#pragma unroll 1
    for (int row = static_cast<u32>(thread_index()) % kLanes * kRows; row < rows_; row += kLanes * kRows) {
      if constexpr (kGated) {
        store_pairs<kRows, kAcross>(epilogue, row, first);
      } else {
        const MemberRow at = unfold(args_, tile_.member, tile_.row + row);
        Walk<kRows, kAcross> walk(sums_ + column_offset(first), row, end_ - first);
        if (args_.partials != nullptr) {
          store_partials(walk, at, first);
        } else {
          store_outputs(walk, OutputRows<kRows>(args_, epilogue, at), column_ + first, epilogue.reads_c());
        }
      }
      if (kLanes * kRows == kHeight) break;
    }
  }

 private:
  static constexpr int kGroupElements = column_offset(kColumns);

  static constexpr bool kPlainEpilogue = sizeof(In) > 1 && kActivation == ActivationKind::none && !AUX;
  /// Few registers are free in a longer epilogue, or while sums wait for a later panel.
  static constexpr int kMostInBatch = kColumns == TILE_N && kPlainEpilogue ? 8 : 2;
  template <int kRows, int kAcross>
  using Walk =
      RowWalk<kRows, kAcross, kSwapped, least(kMostInBatch, power_of_two_within(kColumns / kAcross))>;

  DEVICE int share_of(u32 columns, u32 slices) const {
    return small_quotient(columns * slices, args_.splits);
  }

  DEVICE void for_each_run(auto visit) const {
    constexpr u32 kRuns = TILE_M / kRun;
#pragma unroll 1
    for (int item = begin_ * kRuns + thread_index(); item < end_ * int{kRuns}; item += THREADS) {
      visit(sums_ + column_offset(item / kRuns) + item % kRuns * kRun);
    }
  }

  template <int kRows, int kAcross>
  DEVICE void store_partials(Walk<kRows, kAcross>& walk, MemberRow at, int first) const {
    using Sums = Vector<Acc, kRows>;
    Acc* to = partials_of(args_, tile_.slice, at) + (column_ + first) * args_.m;
    walk.finish([] { return Sums{}; },
                [&](const Sums& sums, const Sums&) {
                  store_global(to, sums);
                  to += kAcross * args_.m;
                });
  }

  /// Gates from `line` on, and the lines that they multiply.
  template <int kRows, int kAcross>
  DEVICE void store_pairs(Epilogue epilogue, int line, int first) const {
    using Sums = Vector<Acc, kRows>;
    const MemberRow gate{tile_.member, tile_.row / 2 + line}, up{tile_.member, gate.row + args_.m / 2};
    Walk<kRows, kAcross> gates(sums_ + column_offset(first), line, end_ - first);
    Walk<kRows, kAcross> ups(sums_ + column_offset(first), line + kGates, end_ - first);
    if (args_.partials != nullptr) {
      store_partials(gates, gate, first);
      return store_partials(ups, up, first);
    }
    const OutputRows<kRows> d(args_, epilogue, gate), of_up(args_, epilogue, up);
    i64 column = column_ + first;
    gates.finish([&] { return ups.take(); },
                 [&](const Sums& sums, const Sums& sums_of_up) {
                   d.store_gated(column, sums, of_up, sums_of_up);
                   column += kAcross;
                 });
  }

  template <int kRows, int kAcross>
  static DEVICE void store_outputs(Walk<kRows, kAcross>& walk, OutputRows<kRows> d, i64 column,
                                   bool reads_c) {
    using Values = Vector<Scalar, kRows>;
    d.skip(column);
    OutputRows<kRows> c = d;
    const auto store = [&](const Vector<Acc, kRows>& sums, const Values& addend) {
      d.store(0, sums, addend);
      d.skip(kAcross);
    };
    if (!reads_c) return walk.finish([&] { return d.bias(); }, store);
    walk.finish(
        [&] {
          const Values addend = c.addend(0);
          c.skip(kAcross);
          return addend;
        },
        store);
  }

  const KernelArgs& args_;
  const Tile& tile_;
  Acc* sums_;
  int first_;     ///< In the tile.
  Index column_;  ///< The same column, in D.
  int rows_;
  int begin_ = 0, end_;  ///< The columns of the panel that exist and are this block's to store.
};

DEVICE bool stores_runs(const KernelArgs& args, Epilogue epilogue) {
  if (kRun == 1 || args.m % (kGated ? 2 * kRun : kRun) != 0) return false;
  if (args.partials != nullptr) return true;
  return holds_runs<kRun>(args.d) && (!epilogue.reads_c() || holds_runs<kRun>(args.c));
}

template <class Product>
DEVICE void store_tile(const KernelArgs& args, const Tile& tile, Epilogue epilogue, const Product& product) {
  using OwnPanel = Panel<Product::kSwapsFloats>;
  [[maybe_unused]] bool needs_redo = false;
  if constexpr (Product::kGuarded) {
    needs_redo = product.block_needs_redo();
  } else {
    sync_block();
  }

#pragma unroll 1
  for (int first = 0; first < TILE_N; first += OwnPanel::kColumns) {
    OwnPanel panel(args, tile, first);
    if (first > 0) sync_block();
    panel.take(product);
    if constexpr (K_GROUPS > 1) {
      sync_block();
      panel.add_groups();
    }
    if constexpr (Product::kGuarded) {
      if (needs_redo) {
        sync_block();
        panel.redo();
      }
    }
#if TARGET_SM >= 90
    const bool clustered = args.splits > 1 && args.partials == nullptr;
    if (clustered) {
      sync_cluster();
      panel.add_cluster();
    }
#endif
    sync_block();
    if (stores_runs(args, epilogue)) {
      panel.template store<kRun>(epilogue);
    } else {
      panel.template store<1>(epilogue);
    }
#if TARGET_SM >= 90
    if (clustered) meet_cluster();  // The others may still be reading this block's sums.
#endif
  }
}
