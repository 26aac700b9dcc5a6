// Packing for the host. A panel holds `kWidth` lines (rows of A, or columns of B) over one K step, as
// [k][real, imaginary][line] in the compute type, with zeros for lines beyond the edge. Scales that change
// along K are applied here.
#pragma once

#include "codegen/kernels/common/scales.h"

DEVICE void put(Real* to, int, auto value) { *to = value; }
DEVICE void put(Real* to, int width, Complex<Real> value) {
  to[0] = value.re;
  to[width] = value.im;
}

/// The part of an operand that one K step of a block multiplies.
template <class T>
struct Slab {
  const MatrixArg& matrix;
  const T* member;
  i64 first_line, first_k;
  int lines, depth;
};

/// Any type and structure, an element at a time, from `k_begin` on.
template <int kWidth, bool kIsB, class T>
void pack_elements(const Slab<T>& slab, int line, int k_begin, Real* __restrict panel) {
  const MatrixArg matrix = slab.matrix;
  const int width = least(kWidth, slab.lines - line);
  for (int k = k_begin; k < slab.depth; ++k) {
    Real* to = panel + k * kWidth * kParts;
    for (int i = 0; i < kWidth * kParts; ++i) to[i] = 0;
#pragma GCC unroll 1
    for (int i = 0; i < width; ++i) {
      const i64 across = slab.first_line + line + i, along = slab.first_k + k;
      put(to + i, kWidth,
          widen(element_of(matrix, slab.member, kIsB ? along : across, kIsB ? across : along)));
    }
  }
}

/// Real, general operands whose lines are adjacent in memory. It crosses all panels a few k at a time: reads
/// then follow memory, and writes fill whole cache lines.
template <int kWidth, class T>
void pack_by_copying(const T* __restrict first, i64 ld, int lines, int depth, Real* __restrict panels) {
  constexpr int kBand = 4;
  for (int band = 0; band < depth; band += kBand) {
    const int height = least(kBand, depth - band);
    for (int line = 0; line < lines; line += kWidth) {
      const T* from = first + band * ld + line;
      Real* to = panels + line * TILE_K + band * kWidth;
#pragma GCC unroll 1
      for (int k = 0; k < height; ++k, from += ld, to += kWidth) {
        __builtin_prefetch(from + kBand * ld, 0, 2);
        if (line + kWidth <= lines) {
          for (int i = 0; i < kWidth; ++i) to[i] = widen(from[i]);
        } else {
#pragma GCC unroll 1
          for (int i = 0; i < kWidth; ++i) to[i] = line + i < lines ? widen(from[i]) : 0;
        }
      }
    }
  }
}

using Quad = Real __attribute__((vector_size(4 * sizeof(Real))));

/// Four values along k from each of four lines, stored as four rows of a panel.
template <int kWidth>
DEVICE void transpose_quads(const auto* from, i64 ld, Real* to) {
  Quad in[4];
  for (int i = 0; i < 4; ++i, from += ld)
    in[i] = Quad{widen(from[0]), widen(from[1]), widen(from[2]), widen(from[3])};
  const Quad low01 = __builtin_shufflevector(in[0], in[1], 0, 4, 1, 5);
  const Quad high01 = __builtin_shufflevector(in[0], in[1], 2, 6, 3, 7);
  const Quad low23 = __builtin_shufflevector(in[2], in[3], 0, 4, 1, 5);
  const Quad high23 = __builtin_shufflevector(in[2], in[3], 2, 6, 3, 7);
  const Quad out[4] = {__builtin_shufflevector(low01, low23, 0, 1, 4, 5),
                       __builtin_shufflevector(low01, low23, 2, 3, 6, 7),
                       __builtin_shufflevector(high01, high23, 0, 1, 4, 5),
                       __builtin_shufflevector(high01, high23, 2, 3, 6, 7)};
  for (int k = 0; k < 4; ++k) __builtin_memcpy(to + k * kWidth, &out[k], sizeof(Quad));
}

/// One panel of a real, general operand whose lines run along memory. Returns how much of K it packed.
template <int kWidth>
int pack_by_transposing(const auto* __restrict from, i64 ld, int depth, Real* __restrict panel) {
  int k = 0;
  for (; k + 4 <= depth; k += 4) {
    // A width that is no multiple of 4 makes the last four lines overlap the ones before.
    for (int line = 0; line < kWidth; line += 4) {
      const int first = least(line, kWidth - 4);
      transpose_quads<kWidth>(from + first * ld + k, ld, panel + k * kWidth + first);
    }
    // A quarter of the next panel's lines, in turn.
    for (int line = k / 4 % 4; line < kWidth; line += 4)
      __builtin_prefetch(from + (kWidth + line) * ld + k, 0, 2);
  }
  return k;
}

/// Panels lie `kWidth * TILE_K * kParts` apart.
template <int kWidth, bool kIsB, bool kLinesAdjacent, class T>
void pack_unscaled(const Slab<T>& slab, Real* panels) {
  const i64 ld = slab.matrix.ld;
  const bool plain = !kComplex && slab.matrix.structure == kGeneral;
  if constexpr (!kComplex && kLinesAdjacent) {
    const T* first = slab.member + slab.first_line + slab.first_k * ld;
    if (plain) return pack_by_copying<kWidth>(first, ld, slab.lines, slab.depth, panels);
  }
  for (int line = 0; line < slab.lines; line += kWidth) {
    Real* panel = panels + line * TILE_K * kParts;
    int packed = 0;
    if constexpr (!kComplex && !kLinesAdjacent) {
      const T* first = slab.member + slab.first_k + (slab.first_line + line) * ld;
      if (plain && line + kWidth <= slab.lines)
        packed = pack_by_transposing<kWidth>(first, ld, slab.depth, panel);
    }
    pack_elements<kWidth, kIsB>(slab, line, packed, panel);
  }
}

template <int kWidth, bool kIsB, bool kLinesAdjacent, class T, class Scales>
DEVICE void pack(const Slab<T>& slab, const Scales& scales, Real* panels) {
  pack_unscaled<kWidth, kIsB, kLinesAdjacent>(slab, panels);
  if constexpr (Scales::kAlongK) {
    for (int line = 0; line < slab.lines; ++line) {
      Real* values = panels + line / kWidth * kWidth * TILE_K + line % kWidth;
      for (int k = 0; k < slab.depth; ++k)
        values[k * kWidth] *= scales.of_chunk(slab.first_line + line, (slab.first_k + k) / kScaleChunk);
    }
  }
}
