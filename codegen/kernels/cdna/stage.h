// Who works on what, and how a K step lies in LDS. A line is a row of A or a column of B.
//
// A block has K_GROUPS groups of WAVES_M x WAVES_N waves. Each group takes 128 bytes of every line at each
// step, and has a stage of its own: a row of eight 16-byte vectors for each line, A's and then B's. Vector v
// of row r lies in place v ^ r % 8, so that neither whole rows nor one vector of many rows meet in a bank:
//
//     row 0   0 1 2 3 4 5 6 7
//     row 1   1 0 3 2 5 4 7 6
//     row 2   2 3 0 1 6 7 4 5
#pragma once

#include "codegen/kernels/cdna/mfma.h"
#include "codegen/kernels/common/activation.h"

constexpr int kVectorBytes = 16, kRowBytes = 128, kElementBytes = sizeof(Element);
constexpr int kPerVector = kVectorBytes / kElementBytes;
/// Values of K in one step, of a group and of the block.
constexpr int kGroupDepth = kRowBytes / kElementBytes, kStepDepth = K_GROUPS * kGroupDepth;
constexpr int kGroupWaves = WAVES_M * WAVES_N, kGroupThreads = kGroupWaves * WAVE_SIZE;
constexpr int kAtom = 16;  ///< Lines of an MFMA's operand.
/// All threads of a group fill this many rows at once, so each operand's are rounded up to that.
constexpr int kRowsAtOnce = kGroupThreads / 8;
constexpr int kRowsA = (TILE_M + kRowsAtOnce - 1) / kRowsAtOnce * kRowsAtOnce;
constexpr int kRowsB = (TILE_N + kRowsAtOnce - 1) / kRowsAtOnce * kRowsAtOnce;
constexpr int kStageBytes = (kRowsA + kRowsB) * kRowBytes;
static_assert(THREADS == K_GROUPS * kGroupThreads && K_GROUPS * kStageBytes <= SHARED_BYTES);

/// Computed afresh at each call, or what the loop and the stores share of it would hold registers in between.
DEVICE u32 lane_index() { return kept(static_cast<u32>(thread_index())) % WAVE_SIZE; }
DEVICE u32 wave_in_group() { return uniform(static_cast<u32>(thread_index()) / WAVE_SIZE) % kGroupWaves; }
DEVICE u32 thread_in_group() { return static_cast<u32>(thread_index()) % kGroupThreads; }
DEVICE int group_index() {
  return K_GROUPS == 1 ? 0 : uniform(static_cast<u32>(thread_index()) / kGroupThreads);
}
DEVICE void sync_group() { kGroupWaves == 1 ? sync_wave() : sync_block(); }

/// One operand's part in all this.
template <bool kIsA>
struct Side {
  /// Whether K is the contiguous dimension in global memory. If not, the loader transposes.
  static constexpr bool kKMajor = PIECES || (kIsA ? TRANS_A : !TRANS_B);
  static constexpr int kLines = kIsA ? TILE_M : TILE_N, kRows = kIsA ? kRowsA : kRowsB;
  static constexpr int kAtoms = kLines / (kIsA ? WAVES_M : WAVES_N) / kAtom;  ///< Of a wave.
  /// With swiglu, A's lines are two ranges of its rows: gates, and as many m / 2 further on.
  static constexpr int kRanges = kIsA && kGated ? 2 : 1;
  /// Transposed lines are shuffled within bundles, each as many as 128 bytes of global memory hold.
  static constexpr int kBundle = kGroupDepth, kHalfVector = kPerVector / 2;

  /// The first of the rows that this wave multiplies.
  static DEVICE u32 wave_row() {
    return (kIsA ? wave_in_group() % WAVES_M : wave_in_group() / WAVES_M) * kAtoms * kAtom;
  }

  /// The address in LDS of a byte of a row.
  static DEVICE u32 place(u32 row, u32 byte) {
    return lds_start() + group_index() * kStageBytes + ((kIsA ? 0 : kRowsA) + row) * kRowBytes +
           (byte ^ row % 8 * kVectorBytes);
  }

  /// Eight lanes each load a vector of neighbouring lines, and write one line of it at a time. These go to
  /// eight rows in a run, and so to all banks. Each half of a vector goes to the same row of neighbouring
  /// atoms.
  static DEVICE constexpr u32 row_of(u32 line) {
    if (kKMajor) return line;
    return line / kBundle * kBundle + line % kHalfVector * kAtom + line / kHalfVector % 2 * 8 +
           line / kPerVector % 8;
  }
  static DEVICE constexpr u32 line_of(u32 row) {
    if (kKMajor) return row;
    return row / kBundle * kBundle + row % 8 * kPerVector + row / 8 % 2 * kHalfVector + row % kBundle / kAtom;
  }
};
using SideA = Side<true>;
using SideB = Side<false>;

template <int kValue>
struct Constant {
  static constexpr int value = kValue;
};

template <class, int... kOffsets>
struct Offsets {
  template <int kBegin>
  static DEVICE void visit_from(const auto& visit) {
    // A list, as a fold expression takes at most 256 terms.
    [[maybe_unused]] const int in_order[] = {0, (visit(Constant<kBegin + kOffsets>{}), 0)...};
  }
};

/// [begin, end) among a step's MFMAs, or among its other instructions of one kind.
struct Span {
  int begin, end;
};

/// Calls `visit(Constant<i>{})` for each i in the span. `#pragma unroll` gives up on loops as long as a step,
/// and leaves their arrays in scratch memory.
template <Span kSpan>
DEVICE void unrolled(const auto& visit) {
  __make_integer_seq<Offsets, int, most(kSpan.end - kSpan.begin, 0)>::template visit_from<kSpan.begin>(visit);
}
#define INLINED __attribute__((always_inline))
