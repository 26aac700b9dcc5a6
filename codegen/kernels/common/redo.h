// The guard of split arithmetic. Whatever the pieces cannot hold (Inf, NaN, tiny values, a wide spread) is
// made to leave a sum that is not finite; such sums are redone here with FP32 multiplies, before D is
// written.
#pragma once

#include "codegen/kernels/common/amd.h"
#include "codegen/kernels/common/operands.h"
#include "codegen/kernels/common/schedule.h"

DEVICE bool is_finite(float value) { return (bit_cast<u32>(value) & 0x7F800000) != 0x7F800000; }
DEVICE bool is_finite(c32 value) { return is_finite(value.re) && is_finite(value.im); }

/// Redoes one thread's sums in a row of the product, if any is not finite. `column_of(j)` is the column of
/// `sum_at(j)`, for j below kCount.
template <int kCount>
DEVICE void redo_row(const KernelArgs& args, const Tile& tile, i64 row, auto column_of, auto sum_at) {
  bool finite = true;
#pragma unroll
  for (int j = 0; j < kCount; ++j) finite &= is_finite(sum_at(j));
  if (finite || row >= product_rows(args)) return;

  const MemberRow at = unfold(args, tile.member, row);
  const In* a = member_of<const In>(args.a, at.member);
  const In* b = member_of<const In>(args.b, at.member);
  int redone = 0;
#pragma unroll
  for (int j = 0; j < kCount; ++j) {
    sum_at(j) = Acc{};
    redone += column_of(j) < args.n;
  }
#pragma unroll 1
  for (i64 k = tile.k_begin; k < tile.k_end; ++k) {
    const In from_a = element_of(args.a, a, at.row, k);
#pragma unroll
    for (int j = 0; j < kCount; ++j) {
      const In from_b = element_of(args.b, b, k, least<i64>(column_of(j), args.n - 1));
      sum_at(j) = multiply_add(from_a, from_b, sum_at(j));
    }
  }
  if (args.redone != nullptr) atomicAdd(args.redone, static_cast<u64>(redone));
}
