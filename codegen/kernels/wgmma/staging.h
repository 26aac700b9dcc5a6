// A warpgroup's 16-bit results on their way out: through its staging in shared memory, and on by TMA, which
// clips them to the matrix.
#pragma once

#include "codegen/kernels/wgmma/shape.h"

// Columns count in eights, slab after slab. In each eight a thread has two pairs, in rows 8 apart.
constexpr int kEightsPerSlab = TILE_N / 8, kEightsPerBox = STORE_COLUMNS / 8;
constexpr int kEightBytes = 8 * kLineBytes;

/// Two values of a 16-bit type in one register.
template <class T>
DEVICE u32 narrow_pair(float low, float high) {
  if (kSame<T, bf16>) return pack_bf16(low, high);
#ifdef GEMMSMITH_EMULATED
  return bit_cast<u32>(Vector<f16, 2>{narrow<f16>(low), narrow<f16>(high)});
#else
  u32 pair;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
#endif
}
/// The low or the high value of such a pair. Taken out as 16 bits first, BF16 would cost two instructions.
template <class T>
DEVICE float widen_half(u32 pair, bool high) {
  if (kSame<T, bf16>) return bit_cast<float>(high ? pair & 0xFFFF0000 : pair << 16);
  return widen(bit_cast<Vector<f16, 2>>(pair).at[high]);
}

/// Where this lane points in an eight. A column is one swizzled line, in which each warp's 16 rows take two
/// 16-byte cells.
DEVICE u32 place_of_lane() {
  u32 thread = thread_id();
  if (kSlabs > 1)
    asm volatile("" : "+r"(thread));  // Or the result would take up registers throughout the main loop.
  const u32 lane = thread % 32, cell = thread / 32 % 4 * 2 + lane / 8 % 2;
  return lane % 8 * kLineBytes + (cell ^ lane % 8) * 16;
}

/// Where a warpgroup's boxes go.
struct Destination {
  BoxOrigin corner;
  int column_end;  ///< Of what the tile may store.
};

class Staging {
 public:
  DEVICE Staging(const KernelArgs& args, const TensorMaps& maps, u32 shared, int group)
      : args_(args), maps_(maps), address_(shared + kStagingOffset + group * STAGING_BYTES), group_(group) {
    if (leads()) prefetch_tensor_map(maps.d);
  }

  /// To D or to the second output, in as many turns as the staging needs. `pair_of` takes an eight and a
  /// half.
  template <int kFirstBox, int kEndBox, bool kToAux = false>
  DEVICE void send(const Destination& to, auto pair_of) const {
    constexpr int kEnd = least(kFirstBox + STAGED_BOXES, kEndBox);
    take();
    const u32 address = address_ + place_of_lane();
#pragma unroll
    for (int eight = kFirstBox * kEightsPerBox; eight < kEnd * kEightsPerBox; ++eight) {
      store_transposed(address + (eight - kFirstBox * kEightsPerBox) * kEightBytes, pair_of(eight, 0),
                       pair_of(eight, 1));
    }
    fence_for_tma();
    sync_threads(kStagingBarrier + group_, kWarpgroup);
    if (kGrouped && least(to.column_end - to.corner.outer, TILE_N) % STORE_COLUMNS != 0) {
      copy_out(kToAux ? aux_of(args_) : args_.d, kGated && !kToAux ? args_.m / 2 : args_.m, to, kFirstBox,
               kEnd);
    } else if (leads()) {
#pragma unroll
      for (int box = kFirstBox; box < kEnd; ++box) {
        if (kGrouped && origin_of_box(to.corner, box).outer >= to.column_end) continue;
        tma_store(kToAux ? maps_.c : maps_.d, origin_of_box(to.corner, box),
                  address_ + (box - kFirstBox) * kBoxBytes);
      }
      commit_stores();
    }
    if constexpr (kEnd < kEndBox) send<kEnd, kEndBox, kToAux>(to, pair_of);
  }

  /// After this, the whole warpgroup may write to it.
  DEVICE void take() const {
    await_free();
    sync_threads(kStagingBarrier + group_, kWarpgroup);
  }

  DEVICE void await_free() const {
    if (leads()) await_stores_read();
  }

 private:
  /// The same thread each time.
  DEVICE static bool leads() { return __all_sync(~0U, thread_id() % kWarpgroup < 32) && elected(); }

  /// TMA knows nothing of where a group ends, so if that is within a box, the threads store the tile.
  DEVICE void copy_out(const MatrixArg& matrix, int rows, const Destination& to, int first_box,
                       int end_box) const {
    constexpr int kCells = kLineBytes / 16, kCellRows = kSlabRows / kCells;
    const u32 cell = thread_id() % kCells;
    const auto* staged =
        reinterpret_cast<const Vector<u32, 4>*>(shared_memory() + kStagingOffset + group_ * STAGING_BYTES);
#pragma unroll 2
    for (u32 line = thread_id() % kWarpgroup / kCells; line < (end_box - first_box) * STORE_COLUMNS;
         line += kWarpgroup / kCells) {
      const u32 place = first_box * STORE_COLUMNS + line;
      const int row = to.corner.inner + place / TILE_N * kSlabRows + cell * kCellRows;
      const int column = to.corner.outer + place % TILE_N;
      if (row >= rows || column >= to.column_end) continue;
      store_global(reinterpret_cast<u32*>(static_cast<u16*>(matrix.data) + row + column * matrix.ld),
                   staged[line * kCells + (cell ^ line % 8)]);
    }
  }

  const KernelArgs& args_;
  const TensorMaps& maps_;
  const u32 address_;
  const int group_;
};
