// The last launch for a panel of the residues plan: turns the residues of its sums back into FP64, or takes
// the native kernel's sums if the guard refused it, and finishes D. A block takes one cell.
#include "codegen/kernels/common/epilogue.h"
#include "codegen/kernels/residues/moduli.h"

static_assert(THREADS == kCellWords);
static_assert(PLANES * kCellWords * sizeof(u32) <= SHARED_BYTES);

/// For a loop that is not unrolled.
__constant__ Modulus moduli[] = MODULI;

/// Into shared memory, by the whole block.
DEVICE void stage_cell(const u32* cell) {
  constexpr int kVectors = PLANES * kCellWords / 4, kShare = (kVectors + THREADS - 1) / THREADS;
  Vector<u32, 4> vectors[kShare];
#pragma unroll
  for (int i = 0; i < kShare; ++i)
    vectors[i] = load_vector<4>(cell + 4 * least(i * THREADS + thread_index(), kVectors - 1));
#pragma unroll
  for (int i = 0; i < kShare; ++i) {
    const int at = i * THREADS + thread_index();
    if (at < kVectors) store_vector(reinterpret_cast<u32*>(shared_memory()) + 4 * at, vectors[i]);
  }
  sync_block();
}

/// For each of the thread's four outputs, an integer that has its residues. Nothing rounds.
DEVICE void weigh_residues(Limbs (&sums)[4][kParts]) {
  const auto* words = reinterpret_cast<const Vector<i8, 4>*>(shared_memory()) + thread_index();
  // Unrolled, complex sums would not fit the registers.
#pragma unroll(kComplex ? 1 : 5)
  for (int m = 0; m < kModulusCount; ++m, words += kParts * kCellWords) {
    const Vector<i8, 4> first = words[0], second = kComplex ? words[kCellWords] : Vector<i8, 4>{};
#pragma unroll
    for (int i = 0; i < 4 * kParts; ++i) {
      const int output = i / kParts, part = i % kParts;
      const double residue = first.at[output] + (part == 0 ? 1 : -1) * second.at[output];
      Limbs& sum = sums[output][part];
#pragma unroll
      for (int limb = 0; limb < 3; ++limb)
        sum.at[limb] = multiply_add(residue, moduli[m].parts[part].weight.at[limb], sum.at[limb]);
    }
  }
}

/// The integer nearest to zero that has the same residues. Only the last two additions round.
DEVICE double centred(Limbs sum) {
  const auto joined = [&] {
    return multiply_add(multiply_add(sum.at[2], 0x1p40, sum.at[1]), 0x1p40, sum.at[0]);
  };
  constexpr Limbs kProduct = MODULUS_PRODUCT_LIMBS;
  const double wraps = rint(joined() * (1 / MODULUS_PRODUCT));
#pragma unroll
  for (int i = 0; i < 3; ++i) sum.at[i] = multiply_add(-wraps, kProduct.at[i], sum.at[i]);
  // With the carry, an integer that FP64 can hold comes out exact.
  const double carry = rint(sum.at[0] * 0x1p-40);
  sum = {{multiply_add(-carry, 0x1p40, sum.at[0]), sum.at[1] + carry, sum.at[2]}};
  return joined();
}

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args, ARGUMENT ResidueArgs plan) {
  // A thread has what one of wgmma's had: two rows that are 8 apart, in two neighbouring columns.
  const u32 cell = block_number(args), thread = thread_index();
  const int row = cell % cells_down(args) * kCellRows + thread / 32 % 4 * 16 + thread % 32 / 4;
  const int column = cell / cells_down(args) * kCellColumns + thread / 128 * 8 + thread % 4 * 2;
  const i64 row_in_d = plan.first_row + row, column_in_d = plan.first_column + column;
  await_previous_kernel();
  release_next_kernel();
  const bool idle = guard_state(args).idle, redone = guard_state(args).redo[0] != 0;
  if (redone && args.redone != nullptr && cell == 0 && thread == 0)
    atomicAdd(args.redone, static_cast<u64>(plan.outputs));
#if WITH_TRIANGLE
  if (side_of_diagonal(args.d.structure, row_in_d - row % kCellRows, kCellRows,
                       column_in_d - column % kCellColumns, kCellColumns) < 0)
    return;
#endif
  if (!redone && !idle) stage_cell(in_workspace<u32>(args, plan.sums) + i64{cell} * PLANES * kCellWords);
  if (row >= args.m || column >= args.n) return;

  // An output beyond the panel stands in for one within it, and is not stored.
  const int down = row + 8 < args.m ? 8 : 0, across = column + 1 < args.n ? 1 : 0;
  Acc sums[2][2] = {};
  if (redone) {
    const i64 ld = cells_down(args) * kCellRows;
#pragma unroll
    for (int i = 0; i < 4; ++i)
      sums[i / 2][i % 2] =
          in_workspace<Acc>(args, plan.sums)[row + i / 2 * down + (column + i % 2 * across) * ld];
  } else if (!idle) {
    Limbs integers[4][kParts] = {};
    weigh_residues(integers);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int exponent =
          in_workspace<LineScale>(args, plan.scales_a)[row_in_d + i / 2 * down].exponent +
          in_workspace<LineScale>(args, plan.scales_b)[column_in_d + i % 2 * across].exponent;
      const double unscale = power_of_two(-exponent);
      sums[i / 2][i % 2] =
          make_number(centred(integers[i][0]) * unscale, centred(integers[i][kParts - 1]) * unscale);
    }
  }

  const Epilogue epilogue = epilogue_of(args);
  const OutputRows<> rows[] = {{args, epilogue, {0, row_in_d}}, {args, epilogue, {0, row_in_d + down}}};
  OutputRows<>::Values addends[2][2];
#pragma unroll
  for (int i = 0; i < 4; ++i) addends[i / 2][i % 2] = rows[i / 2].addend(column_in_d + i % 2 * across);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if ((i / 2 == 0 || down != 0) && i % 2 <= across)
      rows[i / 2].store(column_in_d + i % 2, {sums[i / 2][i % 2]}, addends[i / 2][i % 2]);
  }
}
