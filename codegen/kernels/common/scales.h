// The scales of 8-bit operands. A line is a row of A or a column of B, and a chunk is 128 of K. Scales that
// change along K multiply each chunk's sums in the main loop; the others wait for the epilogue.
#pragma once

#include "codegen/kernels/common/operands.h"
#include "codegen/kernels/common/schedule.h"

enum class ScaleKind { none, tensor, vector, vector128, block128 };
constexpr int kScaleChunk = 128;

/// One matrix's scales, laid out as gemmsmith.h says.
template <bool kIsA>
struct OperandScales {
  static constexpr ScaleKind kKind = kIsA ? ScaleKind::SCALE_A : ScaleKind::SCALE_B;
  static constexpr bool kAlongK = kKind == ScaleKind::vector128 || kKind == ScaleKind::block128;
  static constexpr bool kInEpilogue = kKind != ScaleKind::none && !kAlongK;

  /// Only A's differ from group to group.
  DEVICE explicit OperandScales(const KernelArgs& args, i64 member = 0) {
    const float* all = kIsA ? args.scale_a : args.scale_b;
    const i64 lines = kIsA ? args.m : args.n;
    const i64 chunks = (args.k + kScaleChunk - 1) / kScaleChunk, padded_chunks = (chunks + 3) / 4 * 4;
    const i64 count = kKind == ScaleKind::block128 ? (lines + kScaleChunk - 1) / kScaleChunk * padded_chunks
                      : kKind == ScaleKind::vector128 ? lines * chunks
                      : kKind == ScaleKind::vector    ? lines
                                                      : 1;
    first = in_global_memory(all) + (kIsA && kGrouped ? member : 0) * count;
    ld = kKind == ScaleKind::block128 ? padded_chunks : lines;
  }

  /// The main loop's factor. The line and the chunk must exist.
  DEVICE float of_chunk(i64 line, i64 chunk) const {
    if (kKind == ScaleKind::vector128) return first[line + chunk * ld];
    return kAlongK ? first[chunk + line / kScaleChunk * ld] : 1;
  }
  /// The epilogue's factor.
  DEVICE float of_line(i64 line) const {
    return kInEpilogue ? first[kKind == ScaleKind::vector ? line : 0] : 1;
  }

  const float* first;
  i64 ld;
};

using ScalesA = OperandScales<true>;
using ScalesB = OperandScales<false>;
constexpr bool kScalesAlongK = ScalesA::kAlongK || ScalesB::kAlongK;
