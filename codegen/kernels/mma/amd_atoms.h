// Atoms for MFMA and WMMA. Sixteen neighbouring lanes hold sixteen lines.
#pragma once

#include "codegen/kernels/common/amd.h"

#if TARGET_GFX
template <int kShareCount, int kValueCount>
struct WaveAtom {
  static constexpr int kLines = 16, kShares = kShareCount;
  static constexpr int kStackA = 1, kValues = kValueCount, kSums = 16 * 16 / WAVE_SIZE;
  static constexpr int kRun = most<int>(kValues, kWidest);
  static constexpr bool kSplits = false;
  /// A pass of a 16-byte read serves four lines of two shares on CDNA, and eight lines of one on RDNA.
  static constexpr int kDepthPadBytes = WAVE_SIZE == 64 ? 32 : 16;
  static DEVICE constexpr int line_pad_bytes(int read_bytes) { return kLines * read_bytes % 128; }

  static DEVICE int line_of(u32 lane) { return lane % 16; }
  static DEVICE int share_of(u32 lane) { return lane / 16 % kShares; }
  static DEVICE int sum_column(u32 lane, int) { return lane % 16; }
};

#if TARGET_GFX >= 0x1100
/// Before gfx12, both halves of the wave hold all of K.
constexpr int kWmmaShares = TARGET_GFX >= 0x1200 ? 2 : 1;

template <class Half>
struct Atom : WaveAtom<kWmmaShares, 16 / kWmmaShares> {
  static DEVICE int sum_row(u32 lane, int sum) {
    return kShares == 2 ? lane / 16 * 8 + sum : sum * 2 + lane / 16;
  }

  static DEVICE void multiply(Vector<float, 8>& sums, const Vector<Half, kValues> (&a)[1],
                              const Vector<Half, kValues>& b) {
    wmma_16x16x16(sums, a[0], b);
  }
};
#else
template <class Element>
constexpr int kMfmaValues = sizeof(Element) > 2                           ? 1
                            : TARGET_GFX == 0x950                         ? 8
                            : TARGET_GFX == 0x908 && kSame<Element, bf16> ? 2
                                                                          : 4;

template <class Element>
struct Atom : WaveAtom<4, kMfmaValues<Element> > {
  using Values = Vector<Element, kMfmaValues<Element> >;

  static DEVICE int sum_row(u32 lane, int sum) {
    return kSame<Element, double> ? sum * 4 + lane / 16 : lane / 16 * 4 + sum;
  }

  static DEVICE void multiply(Vector<Real, 4>& sums, const Values (&a)[1], const Values& b) {
    mfma_16x16(sums, a[0], b);
  }
};
#endif
#endif
