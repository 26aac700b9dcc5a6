// Brings one operand from global memory into the stage, by way of registers.
//
// Buffer loads need no vector instruction for addresses or edges. A lane's offsets never change: each step
// moves the buffer's 64-bit base, and whatever lies beyond its size reads as zero.
#pragma once

#include "codegen/kernels/cdna/stage.h"

/// A tile's lines in global memory, from the start of its slice of K.
struct Lines {
  const Element* first;
  int ld;
  int count;      ///< Of each range.
  i64 to_second;  ///< Elements from the first range to the second.
};

template <class S>
class Loader {
  /// A transposing lane takes this many values of K, so that it writes at least a dword at a time.
  static constexpr int kGathered = !S::kKMajor && kElementBytes == 2 ? 4 : 1;
  /// A wave transposes a bundle of lines by eight times that much of K. So many such strips make up a step.
  static constexpr int kStrips = kGroupDepth / (8 * kGathered);
  static constexpr int kWritesPerRound = S::kKMajor ? 1 : kPerVector / 2;
  static constexpr int kLoads = S::kRows / kRowsAtOnce, kRounds = kLoads / kGathered;
  static constexpr int kMovesPerRound = kWritesPerRound + kGathered;
  static constexpr int kRangeLines = S::kLines / S::kRanges;
  static_assert(S::kKMajor || (S::kLines % (kGathered * kRowsAtOnce) == 0 && S::kLines % S::kBundle == 0));

 public:
  static constexpr int kMoves = kRounds * kMovesPerRound;

  DEVICE explicit Loader(const Lines& lines) : lines_(lines) {
    lines_.first += group_index() * kGroupDepth * k_stride();
    const u32 across = lane_index() % 8, down = lane_index() / 8, wave = wave_in_group();
    u32 line, k;
    if constexpr (S::kKMajor) {
      line = wave * 8 + down, k = across * kPerVector;
    } else {
      line = wave / kStrips * S::kBundle + across * kPerVector, k = (wave % kStrips * 8 + down) * kGathered;
    }
#pragma unroll
    for (int i = 0; i < kLoads; ++i)
      from_[i] =
          kept(offset_of(in_range(line + line_in(i / kGathered)), k + k_in(i / kGathered) + i % kGathered) *
               kElementBytes);
    to_ = kept(S::place(S::row_of(line), k * kElementBytes));
  }

  /// Whether the last step needs `load_first`, though K fills it: its last dword would lie across the
  /// matrix's end.
  DEVICE bool ends_inside_dword() const { return !S::kKMajor && lines_.count * kElementBytes % 4 != 0; }

  /// Loads a step of which the block has `depth` values of K. What `patch` must add, and the rest, become
  /// zeros.
  DEVICE void load_first(int step, int depth) {
    const int whole = whole_depth(depth);
    buffer_ = {start_of(step), whole > 0 ? bytes_of(whole) : 0};
    const bool is_beyond = S::kKMajor && static_cast<int>(lane_index() % 8) * kPerVector >= whole;
#pragma unroll
    for (int i = 0; i < kLoads; ++i)
      held_[i] = load_from_buffer(buffer_of(i / kGathered), is_beyond ? kBeyondAnyBuffer : from_[i]);
  }

  /// Copies the elements of that step which no whole vector holds.
  DEVICE void patch(int step, int depth) const {
    const int whole = whole_depth(depth), count = (own_depth(depth) - whole) * S::kLines;
#pragma unroll 1
    for (int i = thread_in_group(); i < count; i += kGroupThreads) {
      const int line = i % S::kLines, k = whole + i / S::kLines;
      if (in_range(line) >= lines_.count) continue;
      Element value = (start_of(step) + range_of(line) * lines_.to_second)[offset_of(in_range(line), k)];
      if constexpr (kXf32) value = as_staged(value);
      in_lds<Element>(S::place(S::row_of(line), k * kElementBytes)) = value;
    }
  }

  /// Chooses the full step that the next moves load. One that does not exist costs no memory traffic.
  /// Its address must still be one, or it would spill into the flags of the buffer.
  DEVICE void aim(int step, bool exists) {
    buffer_ = {start_of(exists ? step : 0), exists ? bytes_of(kGroupDepth) : 0};
  }

  /// All moves together write the held step to the stage, and load each register again as soon as it is free.
  template <int kMove>
  DEVICE void move() {
    constexpr int kRound = kMove / kMovesPerRound, kPart = kMove % kMovesPerRound;
    if constexpr (kPart >= kWritesPerRound) {
      constexpr int kLoad = kRound * kGathered + kPart - kWritesPerRound;
      held_[kLoad] = load_from_buffer(buffer_of(kRound), from_[kLoad]);
    } else if constexpr (S::kKMajor) {
      in_lds<Words4>(to_ + line_in(kRound) * kRowBytes) = as_staged(held_[kRound]);
    } else {
      write_pair<kRound, kPart>();
    }
  }

 private:
  static constexpr u32 kBeyondAnyBuffer = 1U << 31;

  /// How far a round is from the first.
  static DEVICE constexpr int line_in(int round) {
    return S::kKMajor ? round * kRowsAtOnce : round * kGroupWaves / kStrips * S::kBundle;
  }
  static DEVICE constexpr int k_in(int round) {
    return S::kKMajor ? 0 : round * kGroupWaves % kStrips * 8 * kGathered;
  }

  static DEVICE constexpr int range_of(u32 line) { return S::kRanges == 1 ? 0 : line / kRangeLines; }
  static DEVICE constexpr int in_range(u32 line) { return S::kRanges == 1 ? line : line % kRangeLines; }
  /// The ranges may lie too far apart for one buffer. Each of a wave's loads stays within one of them.
  DEVICE BufferRange buffer_of(int round) const {
    constexpr bool kRoundSpansBoth = !S::kKMajor && kGroupWaves / kStrips * S::kBundle > kRangeLines;
    const int range = range_of(kRoundSpansBoth ? first_line_ : line_in(round));
    return {static_cast<const Element*>(buffer_.first) + range * lines_.to_second, buffer_.bytes};
  }

  template <class Words>
  static DEVICE Words as_staged(Words words) {
    if constexpr (kXf32 && sizeof words == 4) {
      return bit_cast<Words>(ready_for_xf32(bit_cast<u32>(words)));
    } else if constexpr (kXf32) {
      return Words{as_staged(words[0]), as_staged(words[1]), as_staged(words[2]), as_staged(words[3])};
    } else {
      return words;
    }
  }

  DEVICE u32 k_stride() const { return S::kKMajor ? 1 : lines_.ld; }
  DEVICE u32 offset_of(u32 line, u32 k) const {
    return S::kKMajor ? line * lines_.ld + k : line + k * lines_.ld;
  }
  DEVICE const Element* start_of(u32 step) const {
    return reinterpret_cast<const Element*>(reinterpret_cast<const char*>(lines_.first) +
                                            u64{step} * (K_GROUPS * kRowBytes * k_stride()));
  }
  /// In whole dwords, as the hardware checks them.
  DEVICE u32 bytes_of(int depth) const {
    return ((offset_of(lines_.count - 1, depth - 1) + 1) * kElementBytes + 3) / 4 * 4;
  }

  /// This group's share of the block's `depth`, and how much of that vectors can load.
  static DEVICE int own_depth(int depth) {
    return least(most(depth - group_index() * kGroupDepth, 0), kGroupDepth);
  }
  DEVICE int whole_depth(int depth) const {
    return S::kKMajor ? own_depth(depth) / kPerVector * kPerVector : own_depth(depth - ends_inside_dword());
  }

  /// Writes two of the lines that a lane holds, which the compiler makes one instruction.
  template <int kRound, int kPair>
  DEVICE void write_pair() const {
    const u32 to = (to_ ^ k_in(kRound) * kElementBytes) + S::row_of(line_in(kRound)) * kRowBytes;
    const u32 first = to + S::row_of(2 * kPair) * kRowBytes,
              second = to + S::row_of(2 * kPair + 1) * kRowBytes;
    const Words4* held = held_ + kRound * kGathered;
    if constexpr (kElementBytes == 4) {
      in_lds<u32>(first) = as_staged(held[0][2 * kPair]);
      in_lds<u32>(second) = as_staged(held[0][2 * kPair + 1]);
    } else {
      Words4 both = held[0];
      if constexpr (kElementBytes == 2) {
        both = Words4{
            pair_halves<0>(held[0][kPair], held[1][kPair]), pair_halves<0>(held[2][kPair], held[3][kPair]),
            pair_halves<1>(held[0][kPair], held[1][kPair]), pair_halves<1>(held[2][kPair], held[3][kPair])};
      }
      in_lds<Words2>(first) = Words2{both[0], both[1]};
      in_lds<Words2>(second) = Words2{both[2], both[3]};
    }
  }

  Lines lines_;
  const u32 first_line_ = wave_in_group() / kStrips * S::kBundle;  ///< Of those that this wave transposes.
  BufferRange buffer_;
  u32 from_[kLoads];  ///< This lane's offsets in the buffer,
  u32 to_;            ///< and its first in LDS.
  Words4 held_[kLoads];
};
