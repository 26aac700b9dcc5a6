// How a tile's sums lie in shared memory, and one thread's way along them.
#pragma once

#include "codegen/kernels/tiled/stage.h"

/// Sums in the widest access.
constexpr int kRun = 16 / sizeof(Acc);

/// Where a column of sums starts. The padding spreads neighbouring columns over the banks.
DEVICE constexpr int column_offset(int column) { return column * (TILE_M + kRun); }

/// A product may leave each pair of neighbouring floats swapped: two real rows, or a complex number's parts.
template <bool kSwapped, int N>
DEVICE Vector<Acc, N> swap_floats_if(const Vector<Acc, N>& run) {
  if constexpr (kSwapped && sizeof(run) > sizeof(float)) {
    constexpr int kFloats = sizeof(run) / sizeof(float);
    const auto floats = bit_cast<Vector<float, kFloats>>(run);
    return bit_cast<Vector<Acc, N>>(vector_of<kFloats>([&](int i) { return floats.at[i ^ 1]; }));
  } else {
    return run;
  }
}

/// Visits `kRows` rows in every `kAcross`-th of `columns` columns.  It goes in batches
/// that test nothing, so that their loads overlap: of `kLargest` while they last, and then ever smaller.
template <int kRows, int kAcross, bool kSwapped, int kLargest>
class RowWalk {
 public:
  DEVICE RowWalk(const Acc* first_column, int row, u32 columns)
      : next_(first_column + (kSwapped && kRows == 1 && !kComplex ? row ^ 1 : row)),
        left_((columns + kAcross - 1) / kAcross) {}

  /// Calls `store(sums, fetch())` for each column in turn. A batch fetches before it stores.
  DEVICE void finish(auto fetch, auto store) {
#pragma unroll 1
    for (; left_ >= kLargest; left_ -= kLargest) batch<kLargest>(fetch, store);
    if (kLargest > 4 && (left_ & 4) != 0) batch<4>(fetch, store);
    if (kLargest > 2 && (left_ & 2) != 0) batch<2>(fetch, store);
    if (kLargest > 1 && (left_ & 1) != 0) batch<1>(fetch, store);
  }

  /// The next column's sums, for a walk that keeps step with another.
  DEVICE Vector<Acc, kRows> take() {
    const Vector<Acc, kRows> sums = swap_floats_if<kSwapped>(load_vector<kRows>(next_));
    next_ += column_offset(kAcross);
    return sums;
  }

 private:
  template <int kCount>
  DEVICE void batch(auto& fetch, auto& store) {
    decltype(fetch()) fetched[kCount];
    Vector<Acc, kRows> sums[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      fetched[i] = fetch();
      sums[i] = swap_floats_if<kSwapped>(load_vector<kRows>(next_ + column_offset(i * kAcross)));
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i) store(sums[i], fetched[i]);
    next_ += column_offset(kCount * kAcross);
  }

  const Acc* next_;
  u32 left_;
};
