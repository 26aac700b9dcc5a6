// Products with few rows or few columns, which are bound by reading the other operand once.
//
//     A, B --load--> registers --multiply--> each K group's sums --add up in shared memory--> D
//
// Nothing is staged, so the first loads start at once, and no barrier holds up the next. A block keeps memory
// busy by sharing K among K_GROUPS groups, each of which has UNROLL loads of every line in flight. The unit
// that sums a PATCH_M x PATCH_N patch is a thread or, with MATRIX, a wave on the matrix unit.
#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/common/prefetch.h"
#include "codegen/kernels/stream/mirror_reader.h"
#include "codegen/kernels/stream/reader.h"

using ReaderA = Reader<TRANS_A, PATCH_M>;
using ReaderB = Reader<!TRANS_B, PATCH_N>;
constexpr int kOutputs = TILE_M * TILE_N,
              kGroupPitch = kOutputs | 1;  // Odd, to spread groups over the banks.
static_assert(K_GROUPS * kGroupPitch * sizeof(Acc) <= SHARED_BYTES);

class Patch {
 public:
  DEVICE explicit Patch(const KernelArgs& args)
      : conjugate_a_(TRANS_A && args.a.conjugated), conjugate_b_(TRANS_B && args.b.conjugated) {}

  DEVICE void multiply(const ReaderA::Fragment& a, const ReaderB::Fragment& b) {
#pragma unroll
    for (int k = 0; k < kWidest; k += Unit::kValues) {
#pragma unroll
      for (int i = 0; i < kAtomsM; ++i) {
        Vector<In, Unit::kValues> stack[Unit::kStackA];
#pragma unroll
        for (int s = 0; s < Unit::kStackA; ++s) stack[s] = a.values(i * Unit::kStackA + s, k, conjugate_a_);
#pragma unroll
        for (int j = 0; j < ReaderB::kSlots; ++j)
          Unit::multiply(sums_[i][j], stack, b.values(j, k, conjugate_b_));
      }
    }
  }

  /// Into its K group's tile, which is column-major.
  DEVICE void post(const Place& place, Acc* groups) const {
    Acc* corner = groups + place.group * kGroupPitch + place.column * TILE_M + place.row;
#pragma unroll
    for (int slot = 0; slot < ReaderA::kSlots; ++slot) {
#pragma unroll
      for (int e = 0; e < ReaderB::kSlots * Unit::kSums; ++e) {
        const int j = e / Unit::kSums, sum = e % Unit::kSums;
        const int row = slot * Unit::kLines + Unit::sum_row(place.lane, sum);
        const int column = j * Unit::kLines + Unit::sum_column(place.lane, sum);
        corner[column * TILE_M + row] =
            sums_[slot / Unit::kStackA][j].at[slot % Unit::kStackA * Unit::kSums + sum];
      }
    }
  }

 private:
  static constexpr int kAtomsM = ReaderA::kSlots / Unit::kStackA;

  bool conjugate_a_, conjugate_b_;
  Vector<Acc, Unit::kStackA * Unit::kSums> sums_[kAtomsM][ReaderB::kSlots] = {};
};

template <class OfA, class OfB>
DEVICE void multiply_with(const KernelArgs& args, const Tile& tile, const Place& place, Patch& patch) {
  OfA a(args.a, tile, tile.row + place.row, args.m, place);
  OfB b(args.b, tile, tile.column + place.column, args.n, place);
  // The last values of K are read one by one if they fill no vector, or if a vector could overhang the
  // matrix.
  const int length = tile.k_end - tile.k_begin;
  const bool may_overhang = ReaderA::overhangs(args.m) || ReaderB::overhangs(args.n);
  const int whole = (length - (may_overhang && tile.k_end == args.k)) & -kWidest;
#pragma unroll 1
  for (int left = whole; left > 0; left -= kStepK, a.next_step(), b.next_step()) {
    ReaderA::Fragment from_a[UNROLL];
    ReaderB::Fragment from_b[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; ++u) {
      const bool exists = place.k + u * kLoadK < left;
      from_a[u] = a.template load<(TILE_M >= TILE_N)>(u * kLoadK, exists);
      from_b[u] = b.template load<(TILE_M < TILE_N)>(u * kLoadK, exists);
    }
#pragma unroll
    for (int u = 0; u < UNROLL; ++u) patch.multiply(from_a[u], from_b[u]);
  }
  if (whole == length) return;
  const int depth = place.k == 0 ? length - whole : 0;
  patch.multiply(a.load_last(tile.k_begin + whole, depth), b.load_last(tile.k_begin + whole, depth));
}

DEVICE void multiply_slice(const KernelArgs& args, const Tile& tile, const Place& place, Patch& patch) {
#if GENERAL && !TRANS_A && !TRANS_B
  if (args.a.structure != kGeneral)
    return multiply_with<MirrorReader<false, PATCH_M>, ReaderB>(args, tile, place, patch);
  if (args.b.structure != kGeneral)
    return multiply_with<ReaderA, MirrorReader<true, PATCH_N> >(args, tile, place, patch);
#endif
  multiply_with<ReaderA, ReaderB>(args, tile, place, patch);
}

/// Adds up the groups' tiles in a fixed order, eight at a time while they are many.
template <int kGroups = K_GROUPS>
DEVICE void store_tile(const KernelArgs& args, const Tile& tile, Epilogue epilogue, Acc* groups) {
  constexpr int kLeft = kGroups > 16 ? kGroups / 8 : 1;
  sync_block();
#pragma unroll 1
  for (u32 item = thread_index(); item < kLeft * kOutputs; item += THREADS) {
    Acc* first = groups + item / kOutputs * kGroupPitch + item % kOutputs;
    Acc sum = *first;
#pragma unroll
    for (int group = kLeft; group < kGroups; group += kLeft) sum = sum + first[group * kGroupPitch];
    const MemberRow at{tile.member, tile.row + item % TILE_M};
    const i64 column = tile.column + item / TILE_M;
    if (kLeft > 1) {
      *first = sum;
    } else if (at.row < args.m && column < args.n && args.partials != nullptr) {
      partials_of(args, tile.slice, at)[column * args.m] = sum;
    } else if (at.row < args.m && column < args.n) {
      const OutputRows<1> output(args, epilogue, at);
      output.store(column, {sum}, output.addend(column));
    }
  }
  if constexpr (kLeft > 1) store_tile<kLeft>(args, tile, epilogue, groups);
}

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args) {
  const Tile tile = tile_of<TILE_M, TILE_N>(args, block_number(args));
  const Place place = place_of_thread();
  if (TILE_M >= TILE_N) prefetch_weights<TILE_M, kStepK, THREADS>(args, tile, thread_index());
  await_previous_kernel();

  Patch patch(args);
  if (args.k != 0 && (args.alpha_is_nonzero || !is_zero(alpha_of(args))))
    multiply_slice(args, tile, place, patch);
  release_next_kernel();  // Not sooner: its prefetch should fill the gap between the two kernels.
  Acc* groups = reinterpret_cast<Acc*>(shared_memory());
  patch.post(place, groups);
  store_tile(args, tile, {args.k == 0 ? Acc{} : alpha_of(args), beta_of(args)}, groups);
}
