// GEMM on the ordinary multiply-add units, for every type. Each thread sums a THREAD_M by THREAD_N patch, and
// K_GROUPS groups of threads share out each K step. This file only multiplies; tiled/block.h tells how a tile
// is loaded and stored.
#include "codegen/kernels/tiled/block.h"
#include "codegen/kernels/tiled/general_loader.h"

/// A thread's `kCount` lines of one operand. They come in strips, each of which is one shared load.
template <class Source, int kLines, int kCount>
struct Strips {
  static constexpr int kThreads = kLines / kCount;
  static constexpr int kWidth = common_divisor(kCount, least<int>(kWidest, 4));
  // Padded so that a loader that transposes hits all banks.
  static constexpr int kLoaded = Source::kKMajor ? Source::kVector : 1;
  using Layout = LineMajor<kLines, kLoaded, !Source::kKMajor ? 0 : kLoaded == 1 ? 16 : 32>;
  static constexpr int kDepth = TILE_K / K_GROUPS;

  DEVICE int line(int i) const { return (i / kWidth * kThreads + thread) * kWidth + i % kWidth; }

  DEVICE int origin(int group) const { return Layout::offset(line(0), group * kDepth); }

  DEVICE void read(const Staged* origin, int k, Acc (&values)[kCount]) const {
    const Staged* first = origin + Layout::offset(0, k);
#pragma unroll
    for (int i = 0; i < kCount; i += kWidth) {
      const Vector<Staged, kWidth> strip = load_vector<kWidth>(first + i * kThreads);
#pragma unroll
      for (int e = 0; e < kWidth; ++e) values[i + e] = conjugate_if(conjugated, widen(strip.at[e]));
    }
  }

  int thread;
  bool conjugated;
};

template <class T>
DEVICE void add_term(T& sum, T a, T b, bool, bool) {
  sum = multiply_add(a, b, sum);
#if TARGET_GFX && !defined(GEMMSMITH_EMULATED)
  asm volatile("" : "+v"(sum));  // Or the compiler reads a whole step's fragments first, and spills.
#endif
}

/// One of a complex product's four terms.
template <class R>
DEVICE void add_term(Complex<R>& sum, Complex<R> a, Complex<R> b, bool imaginary_a, bool imaginary_b) {
  R& part = imaginary_a == imaginary_b ? sum.re : sum.im;
  const R from_a = imaginary_a ? a.im : a.re;
  add_term(part, imaginary_a && imaginary_b ? -from_a : from_a, imaginary_b ? b.im : b.re, false, false);
}

/// Changing signs costs instructions, so only products that conjugate pay for it.
template <bool kConjugates>
class FmaProduct {
  using Rows = Strips<OperandA, TILE_M, THREAD_M>;
  using Columns = Strips<OperandB, TILE_N, THREAD_N>;
  static constexpr u32 kGroupThreads = THREADS / K_GROUPS;

 public:
  using LayoutA = Rows::Layout;
  using LayoutB = Columns::Layout;
  using Run = Vector<Acc, Rows::kWidth>;
  static constexpr int kChunks = TILE_K / K_GROUPS;
  static constexpr bool kGuarded = false;
  /// NVIDIA's registers lie in two banks, even and odd, and a vector access ties its values to neighbouring
  /// ones. Were sums stored in order, each would share a bank with its value of A, at half the speed.
  static constexpr bool kSwapsFloats = TARGET_SM && kSame<Real, float>;

  struct Fragments {
    Acc a[THREAD_M], b[THREAD_N];
  };

  /// 32 lanes cover 8 by 4 patches in Z order. Each four then share both their strips in pairs, which halves
  /// the passes that a 16-byte shared load takes.
  DEVICE explicit FmaProduct(const KernelArgs& args) {
    constexpr u32 kDown = Rows::kThreads / 8;
    const u32 thread = thread_index(), lane = thread % 32, warp = thread % kGroupThreads / 32;
    rows_ = {static_cast<int>(warp % kDown * 8 + (lane & 1) + (lane >> 1 & 6)),
             kConjugates && OperandA::is_conjugated(args)};
    columns_ = {static_cast<int>(warp / kDown * 4 + (lane >> 1 & 1) + (lane >> 3 & 2)),
                kConjugates && OperandB::is_conjugated(args)};
  }

  DEVICE int group() const { return K_GROUPS == 1 ? 0 : thread_index() / kGroupThreads; }

  DEVICE int origin_a() const { return rows_.origin(group()); }
  DEVICE int origin_b() const { return columns_.origin(group()); }

  DEVICE Fragments read(const Staged* a, const Staged* b, int chunk) const {
    Fragments fragments;
    rows_.read(a, chunk, fragments.a);
    columns_.read(b, chunk, fragments.b);
    return fragments;
  }

  /// Snakes through the patch, so that every multiply can reuse a register of the one before. Complex numbers
  /// take two rounds: one for the real parts of B, and one for the imaginary parts.
  DEVICE void multiply(const Fragments& fragments, int) {
    constexpr int kDown = THREAD_M * kParts;
#pragma unroll
    for (int round = 0; round < kParts * THREAD_N; ++round) {
#pragma unroll
      for (int turn = 0; turn < kDown; ++turn) {
        const int j = round % THREAD_N, place = j % 2 == 0 ? turn : kDown - 1 - turn, i = place / kParts;
        add_term(sums_[j][i], fragments.a[i], fragments.b[j], place % kParts != 0, round >= THREAD_N);
      }
    }
  }

  /// Calls `visit(row, column, sums)` for each run of sums down a column.
  DEVICE void for_each_run(auto visit) const {
#pragma unroll
    for (int j = 0; j < THREAD_N; ++j) {
#pragma unroll
      for (int i = 0; i < THREAD_M; i += Rows::kWidth) {
        const Run run = vector_of<Rows::kWidth>([&](int e) { return sums_[j][i + e]; });
        visit(rows_.line(i), columns_.line(j), swap_floats_if<kSwapsFloats>(run));
      }
    }
  }

 private:
  Rows rows_;
  Columns columns_;
  Acc sums_[THREAD_N][THREAD_M] = {};
};

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args) {
  const u32 block = block_number(args);
#if GENERAL
  compute_tile<FmaProduct<false>, GeneralLoader>(args, block);
#else
  if constexpr (kComplex && (TRANS_A || TRANS_B)) {
    const bool conjugates = OperandA::is_conjugated(args) || OperandB::is_conjugated(args);
    if (conjugates) return compute_tile<FmaProduct<true> >(args, block);
  }
  compute_tile<FmaProduct<false> >(args, block);
#endif
}
