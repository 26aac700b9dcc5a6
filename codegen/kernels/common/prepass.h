// What the pre-passes share: a block takes one patch of A or of B, and stages it in shared memory.
// Both operands are seen as lines that run along K: rows of A, columns of B.
#pragma once

#include "codegen/kernels/common/operands.h"

template <int kLines, int kDepth>
struct Patch {
  static constexpr int kPitch = kDepth + 1;

  bool of_b;
  MatrixArg source;  ///< Element (line, k).
  MatrixArg target;
  i64 lines;  ///< Of the whole operand.
  i64 member, first_line, first_k;

  /// A's patches come first. runtime/plans/prepass.cpp counts them to match.
  DEVICE Patch(const KernelArgs& args, u32 block) {
    const u32 patches_k = (args.k + kDepth - 1) / kDepth;
    const u32 members_a = args.packed_a.data == nullptr ? 0 : args.packed_a.stride == 0 ? 1 : args.batch;
    const u32 blocks_a = static_cast<u32>((args.m + kLines - 1) / kLines) * patches_k * members_a;
    of_b = block >= blocks_a;
    source = of_b ? args.b : args.a;
    target = of_b ? args.packed_b : args.packed_a;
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

  /// Calls `visit(i, line, k)` for this thread's share of the patch; neighbouring threads go along K or
  /// across.
  template <class Visit>
  DEVICE static void for_each(bool along_k, Visit visit) {
    static_assert(THREADS % kDepth == 0 && THREADS % kLines == 0);
    const u32 thread = thread_index();
    if (along_k) {
#pragma unroll
      for (int i = 0; i < kShare; ++i) visit(i, thread / kDepth + i * (THREADS / kDepth), thread % kDepth);
    } else {
#pragma unroll
      for (int i = 0; i < kShare; ++i) visit(i, thread % kLines, thread / kLines + i * (THREADS / kLines));
    }
  }

  /// Fills `staged[line * kPitch + k]`, with zeros beyond the operand.
  DEVICE void stage(const KernelArgs& args, In* staged) const {
    const In* first = member_of<const In>(source, member);
    const int lines_here = least<i64>(lines - first_line, kLines),
              k_here = least<i64>(args.k - first_k, kDepth);
    const i64 origin = place_of(source, first_line, first_k).offset;
    const bool along_k = place_of(source, first_line, first_k + 1).offset == origin + 1;
    In values[kShare] = {};
    if (source.structure == kGeneral) {
      for_each(source.transposed, [&](int i, int line, int k) {
        const i64 offset = source.transposed ? line * source.ld + k : k * source.ld + line;
        if (line < lines_here && k < k_here) values[i] = first[origin + offset];
      });
      for_each(source.transposed, [&](int i, int line, int k) {
        staged[line * kPitch + k] = conjugate_if(source.conjugated, values[i]);
      });
    } else {
      for_each(along_k, [&](int i, int line, int k) {
        if (line < lines_here && k < k_here)
          values[i] = element_of(source, first, first_line + line, first_k + k);
      });
      for_each(along_k, [&](int i, int line, int k) { staged[line * kPitch + k] = values[i]; });
    }
    sync_block();
  }

 private:
  static constexpr int kShare = kLines * kDepth / THREADS;
};
