// Reader's job for a symmetric or Hermitian operand, of which one triangle is stored. Half of its loads go
// against the grain, but the first-level cache joins neighbouring ones.
#pragma once

#include "codegen/kernels/stream/reader.h"

template <bool kKMajor, int kPatchLines>
class MirrorReader {
 public:
  using Fragment = typename Reader<kKMajor, kPatchLines>::Fragment;

  DEVICE MirrorReader(const MatrixArg& matrix, const Tile& tile, int line, int lines, const Place& place)
      : member_(member_of<const In>(matrix, tile.member)),
        ld_(matrix.ld),
        k_(tile.k_begin + place.k),
        lower_((matrix.structure & kLower) != 0),
        hermitian_((matrix.structure & kHermitian) != 0) {
#pragma unroll
    for (int slot = 0; slot < kPatchLines; ++slot) lines_[slot] = least(line + slot, lines - 1);
  }

  template <bool kOnce>
  DEVICE Fragment load(int k, bool exists) const {
    return load_last(k_ + k, exists ? kWidest : 0);
  }

  DEVICE void next_step() { k_ += kStepK; }

  DEVICE Fragment load_last(int k, int depth) const {
    Fragment fragment;
#pragma unroll
    for (int e = 0; e < kPatchLines * kWidest; ++e) {
      const int slot = e / kWidest, deeper = e % kWidest;
      fragment.at(slot, deeper) = element(lines_[slot], k + deeper, deeper < depth);
    }
    return fragment;
  }

 private:
  DEVICE In element(int line, int k, bool exists) const {
    const bool k_is_row = (k > line) == lower_;
    const In* from = k_is_row ? member_ + line * ld_ + k : member_ + k * ld_ + line;
    const In value = exists ? *from : In{};
    return hermitian_ && k == line ? real_part(value)
                                   : conjugate_if(hermitian_ && k_is_row != kKMajor, value);
  }

  const In* member_;
  i64 ld_;
  int k_, lines_[kPatchLines];
  bool lower_, hermitian_;
};
