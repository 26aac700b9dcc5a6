// What the pre-passes share: a block takes one patch of A or of B, and stages it in shared memory.
// Both operands are seen as lines that run along K: rows of A, columns of B.
#pragma once

#include "codegen/kernels/common/operands.h"
#include "codegen/kernels/common/schedule.h"
#include "solutiondb/prepass_args.h"

template <int kLines, int kDepth>
struct Patch {
  static constexpr int kPitch = kDepth + 1;

  bool of_b;
  MatrixArg source;  ///< Element (line, k).
  CopyArg target;
  i64 lines;  ///< Of the whole operand.
  i64 member, first_line, first_k;

  DEVICE Patch(const KernelArgs& args, const PrepassArgs& copies) {
    const u32 patches_k = (args.k + kDepth - 1) / kDepth, blocks_a = copies.a.blocks;
    u32 block = block_number(args);
    of_b = block >= blocks_a;
    source = of_b ? args.b : args.a;
    target = of_b ? copies.b : copies.a;
    lines = of_b ? args.n : args.m;
    if (of_b) {
      block -= blocks_a;
      source.transposed = !source.transposed;
      target.transposed = !target.transposed;
    }
    // Neighbouring blocks read neighbouring memory.
    const u32 patches_across = (lines + kLines - 1) / kLines;
    const u32 fast_count = source.transposed ? patches_k : patches_across;
    member = block / (patches_across * patches_k);
    block -= member * patches_across * patches_k;
    const i64 fast = block % fast_count, slow = block / fast_count;
    first_line = (source.transposed ? slow : fast) * kLines;
    first_k = (source.transposed ? fast : slow) * kDepth;
  }

  /// Fills `staged[line * kPitch + k]`, with zeros beyond the operand.
  DEVICE void stage(const KernelArgs& args, In* staged) const {
    const In* first = member_of<const In>(source, member);
    int lines_here = least<i64>(lines - first_line, kLines);
    const int k_here = least<i64>(args.k - first_k, kDepth);
    // A patch that does not meet the diagonal is a plain piece of one triangle.
    const bool meets_diagonal =
        source.structure != kGeneral && first_line < first_k + kDepth && first_k < first_line + kLines;
    if (meets_diagonal) {
#pragma unroll 4
      for (u32 i = thread_index(); i < kLines * kDepth; i += THREADS) {
        const int line = i % kLines, k = i / kLines;
        const bool inside = line < lines_here && k < k_here;
        staged[line * kPitch + k] = inside ? element_of(source, first, first_line + line, first_k + k) : In{};
      }
    } else {
      const ElementPlace corner = place_of(source, first_line, first_k);
#if WITH_TRIANGLE
      if (corner.mirrored) lines_here = 0;
#endif
      if (corner.mirrored != (source.transposed != 0)) {
        copy<kDepth, 1, kPitch>(first + corner.offset, k_here, lines_here, corner.conjugated, staged);
      } else {
        copy<kLines, kPitch, 1>(first + corner.offset, lines_here, k_here, corner.conjugated, staged);
      }
    }
    sync_block();
  }

 private:
  /// Copies stored rows and columns, which lie `kRowPitch` and `kColumnPitch` apart once staged.
  template <int kRows, int kRowPitch, int kColumnPitch>
  DEVICE void copy(const In* from, int rows, int columns, bool conjugated, In* staged) const {
    static_assert(THREADS % kRows == 0);
    constexpr int kAbreast = THREADS / kRows, kShare = kLines * kDepth / THREADS;
    const int row = static_cast<u32>(thread_index()) % kRows,
              column = static_cast<u32>(thread_index()) / kRows;
    const int columns_left = row < rows ? columns - column : 0;
    from += row + column * source.ld;
    staged += row * kRowPitch + column * kColumnPitch;
    In values[kShare] = {};
#pragma unroll
    for (int i = 0; i < kShare; ++i, from += kAbreast * source.ld) {
      if (i * kAbreast < columns_left) values[i] = *from;
    }
#pragma unroll
    for (int i = 0; i < kShare; ++i)
      staged[i * kAbreast * kColumnPitch] = conjugate_if(conjugated, values[i]);
  }
};
