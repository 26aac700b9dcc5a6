// How a wave's lanes read an operand for the matrix instruction, which each architecture describes as an
// Atom:
//   kLines, line_of(lane)     the lines that the wave holds at once, and which is this lane's
//   kShares, share_of(lane)   into how many shares a line's K values fall, and which is this lane's
//   kValues, kRun             K values of a share that one instruction takes, and that one chunk reads
//   kStackA                   how many such sets of lines of A one instruction takes
//   kSums, sum_row, sum_column   a lane's sums for each set of lines of A, and where they belong
//   kDepthPadBytes, line_pad_bytes   padding that keeps reads free of bank conflicts
// The order of K within a chunk, and of lines within a wave, is ours to choose, so every read is a plain
// vector.
#pragma once

#include "codegen/kernels/mma/amd_atoms.h"
#include "codegen/kernels/mma/nvidia_atoms.h"
#include "codegen/kernels/tiled/stage.h"

/// What the instruction multiplies: complex numbers go in by parts.
using Element = Either<kComplex, Real, In>;
using TheAtom = Atom<Element>;
using Values = Vector<Element, TheAtom::kValues>;
constexpr int kChunkDepth = TheAtom::kShares * TheAtom::kRun;

/// A lane's part of one chunk of an operand. Stages keep the operand's own orientation.
template <class Source, int kTileLines, int kWaveLines>
struct Fragment {
  static constexpr int kSlots = kWaveLines / TheAtom::kLines;
  /// Neighbouring lines that one lane holds.
  static constexpr int kWidth = Source::kKMajor ? 1 : common_divisor(kSlots, kWidest);
  using Layout = Either<Source::kKMajor, DepthMajor<kTileLines, TheAtom::kDepthPadBytes>,
                        LineMajor<kTileLines, TheAtom::kRun, TheAtom::line_pad_bytes(kWidth * sizeof(In))>>;

  /// The line of the wave that the instruction sees as `line`, when it is given this slot.
  static DEVICE constexpr int line_at(int slot, int line) {
    return (slot / kWidth * TheAtom::kLines + line) * kWidth + slot % kWidth;
  }

  /// Where a lane starts to read, if its wave starts at `line` and `k`.
  static DEVICE int origin(int lane, int line, int k) {
    return Layout::offset(line + line_at(0, TheAtom::line_of(lane)),
                          k + TheAtom::share_of(lane) * TheAtom::kRun);
  }

  DEVICE void read(const In* origin, int chunk) {
    constexpr int kDeep = Source::kKMajor ? least(TheAtom::kRun, kWidest) : 1;
#pragma unroll
    for (int slot = 0; slot < kSlots; slot += kWidth) {
#pragma unroll
      for (int k = 0; k < TheAtom::kRun; k += kDeep) {
        const In* from = origin + Layout::offset(line_at(slot, 0), chunk * kChunkDepth + k);
        const auto vector = load_vector<kWidth * kDeep>(from);
#pragma unroll
        for (int e = 0; e < kWidth * kDeep; ++e) at[slot + e / kDeep][k + e % kDeep] = vector.at[e];
      }
    }
  }

  /// One instruction's worth of a slot, from `k` on. `part` picks a real number from each element.
  DEVICE Values values(int slot, int k, auto part) const {
    Values result;
#pragma unroll
    for (int e = 0; e < TheAtom::kValues; ++e) result.at[e] = part(at[slot][k + e]);
    return result;
  }

  In at[kSlots][TheAtom::kRun];
};
