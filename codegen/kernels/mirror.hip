// Copies the lower triangle of D to the upper one. A block takes one tile.
#include "codegen/kernels/common/operands.h"
#include "codegen/kernels/common/schedule.h"

/// A tile of the lower triangle, and its place in the upper one.
class Reflection {
 public:
  DEVICE Reflection(const KernelArgs& args, u32 item) : ld_(args.d.ld) {
    const Tile tile = tile_of<EDGE, EDGE>(args, item);
    Out* d = member_of<Out>(args.d, tile.member);
    lower_ = d + tile.row + tile.column * ld_;
    upper_ = d + tile.column + tile.row * ld_;
    rows_ = least<i64>(args.m - tile.row, EDGE);
    on_diagonal_ = tile.row == tile.column;
  }

  DEVICE bool copies(int row, int column) const { return row < rows_ && (column < row || !on_diagonal_); }
  DEVICE Out from(int row, int column) const { return lower_[row + column * ld_]; }
  DEVICE Out& to(int row, int column) const { return upper_[column + row * ld_]; }

 private:
  const Out* lower_;
  Out* upper_;
  i64 ld_;
  int rows_;
  bool on_diagonal_;
};

#if TARGET_CPU
HOST_KERNEL(const KernelArgs* args, unsigned block, char*) {
  const Reflection tile(*args, args->first_block + block);
  for (int row = 0; row < EDGE; ++row) {
    for (int column = 0; column < EDGE && tile.copies(row, column); ++column)
      tile.to(row, column) = tile.from(row, column);
  }
}
#else
/// The tile turns in shared memory, so that a wave reads whole lines and writes whole lines.
constexpr int kPitch = EDGE + (sizeof(Out) == 2 ? 2 : 1);  // Free of bank conflicts.
constexpr int kAbreast = THREADS / EDGE, kShare = EDGE / kAbreast;
static_assert(EDGE * kPitch * sizeof(Out) <= SHARED_BYTES);

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args) {
  await_previous_kernel();
  release_next_kernel();
  const Reflection tile(args, block_number(args));
  const int along = thread_index() % EDGE, across = thread_index() / EDGE;
  Out values[kShare] = {};
#pragma unroll
  for (int i = 0; i < kShare; ++i) {
    if (tile.copies(along, across + i * kAbreast)) values[i] = tile.from(along, across + i * kAbreast);
  }
  Out* staged = reinterpret_cast<Out*>(shared_memory());
#pragma unroll
  for (int i = 0; i < kShare; ++i) staged[along * kPitch + across + i * kAbreast] = values[i];
  sync_block();
#pragma unroll
  for (int i = 0; i < kShare; ++i) {
    const int row = across + i * kAbreast;
    if (tile.copies(row, along)) tile.to(row, along) = staged[row * kPitch + along];
  }
}
#endif
