// How a tile's sums lie in shared memory, and one thread's way along them.
#pragma once

#include "codegen/kernels/tiled/stage.h"

/// Sums in the widest access.
constexpr int kRun = 16 / sizeof(Compute);

/// Where a column of sums starts. The padding spreads neighbouring columns over the banks.
DEVICE constexpr int column_offset(int column) { return column * (TILE_M + kRun); }

/// Visits `kRows` rows in every `kAcross`-th of `columns` columns. Row r lies at r ^ kRowSwap. It goes in batches
/// that test nothing, so that their loads overlap: of `kLargest` while they last, and then ever smaller.
template <int kRows, int kAcross, int kRowSwap, int kLargest>
class RowWalk {
 public:
  DEVICE RowWalk(const Compute* first_column, int row, u32 columns)
      : next_(first_column + (kRows == 1 ? row ^ kRowSwap : row)), left_((columns + kAcross - 1) / kAcross) {}

  /// Calls `store(sums, fetch())` for each column in turn. A batch fetches before it stores.
  template <class Fetch, class Store>
  DEVICE void finish(Fetch fetch, Store store) {
#pragma unroll 1
    for (; left_ >= kLargest; left_ -= kLargest) batch<kLargest>(fetch, store);
    if (kLargest > 4 && (left_ & 4) != 0) batch<4>(fetch, store);
    if (kLargest > 2 && (left_ & 2) != 0) batch<2>(fetch, store);
    if ((left_ & 1) != 0) batch<1>(fetch, store);
  }

 private:
  template <int kCount, class Fetch, class Store>
  DEVICE void batch(Fetch& fetch, Store& store) {
    Vector<Compute, kRows> fetched[kCount], sums[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      fetched[i] = fetch();
      const Vector<Compute, kRows> held = load_vector<kRows>(next_ + column_offset(i * kAcross));
#pragma unroll
      for (int e = 0; e < kRows; ++e) sums[i].at[e] = held.at[kRows == 1 ? 0 : e ^ kRowSwap];
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i) store(sums[i], fetched[i]);
    next_ += column_offset(kCount * kAcross);
  }

  const Compute* next_;
  u32 left_;
};
