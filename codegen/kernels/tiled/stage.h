// A stage is one K step of an operand in shared memory. A line is a row of A or a column of B.
#pragma once

#include "codegen/kernels/common/activation.h"
#include "codegen/kernels/common/schedule.h"

/// What a stage holds. Bytes are widened once, as they land, and not by each thread that reads them.
using Staged = Either<sizeof(In) == 1, Acc, In>;

/// With swiglu, the first half of a tile's lines of A are gates, and the second half what they multiply.
constexpr int kGates = TILE_M / 2;
/// The row of A that such a line holds. Lines beyond the edge repeat the last pair.
DEVICE i64 gated_row(const KernelArgs& args, const Tile& tile, u32 line) {
  const i64 pairs = args.m / 2;
  return least(tile.row / 2 + line % kGates, pairs - 1) + (line < kGates ? 0 : pairs);
}

DEVICE constexpr int power_of_two_within(int limit) {
  return limit < 2 ? 1 : 2 * power_of_two_within(limit / 2);
}

/// Each line's K values lie together, and padding follows them.
template <int kLineCount, int kPadBytes>
struct DepthMajor {
  static constexpr bool kDepthMajor = true;
  static constexpr int kLines = kLineCount;
  static constexpr int kPitch = TILE_K + kPadBytes / sizeof(Staged);
  static constexpr int kElements = kLines * kPitch;
  static DEVICE constexpr int offset(int line, int k) { return line * kPitch + k; }
};

/// All lines' values for one k lie together, and padding follows each run of `kRun` such rows.
template <int kLineCount, int kRun, int kPadBytes>
struct LineMajor {
  static constexpr bool kDepthMajor = false;
  static constexpr int kLines = kLineCount;
  static constexpr int kPad = kPadBytes / sizeof(Staged);
  static constexpr int kElements = TILE_K * kLines + TILE_K / kRun * kPad;
  static DEVICE constexpr int offset(int line, int k) { return k * kLines + k / kRun * kPad + line; }
};

#if GENERAL
using Index = i64;
#else
/// Holds any extent or leading dimension.
using Index = int;
#endif

/// Loops move their pointers by bytes, which spares them a shift.
DEVICE Staged* bytes_after(Staged* pointer, int bytes) {
  return reinterpret_cast<Staged*>(reinterpret_cast<char*>(pointer) + bytes);
}

/// What a kernel knows of an operand when it is compiled.
template <bool kIsA>
struct Operand {
  static constexpr bool kTransposed = kIsA ? TRANS_A : TRANS_B;
  /// Whether K is the contiguous dimension in global memory.
  static constexpr bool kKMajor = kIsA == kTransposed;
  /// Elements in one global access.
  static constexpr int kVector = (kIsA ? VECTOR_A : VECTOR_B) ? kWidest : 1;

  static DEVICE const MatrixArg& matrix(const KernelArgs& args) { return kIsA ? args.a : args.b; }
  static DEVICE bool is_conjugated(const KernelArgs& args) { return kTransposed && matrix(args).conjugated; }
};
using OperandA = Operand<true>;
using OperandB = Operand<false>;
