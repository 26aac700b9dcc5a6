// Writes FP32 operands as FP16 pieces, for the wgmma and cdna families.
//
// Each chunk of a line (a row of A, a column of B) is scaled by a power of two so that its largest value fits
// FP16; then x = high + low / 2^11. Lines run along K, 64 high pieces alternating with 64 low ones, or 32 on
// AMD. For TF32 (RELAXED) the high piece alone is as precise, and the low one is left out. A chunk that the
// pieces cannot hold gets the scale NaN, which sends its line's sums to common/redo.h. One whose smallest
// values lose bits gets a negative scale, which does so only for the sums in which those bits could matter.
//
// A complex line holds real and imaginary parts in turn, and a column of B becomes two lines, (re, -im) and
// (im, re), whose products with A's are the real and the imaginary sum.
#include "codegen/kernels/common/amd.h"
#include "codegen/kernels/common/prepass.h"

constexpr int kRun = 64;
/// High pieces in a row: those of one K step of the GEMM kernel.
constexpr int kAlternation = TARGET_GFX ? 32 : 64;
constexpr int kPieces = RELAXED ? 1 : 2;
constexpr int kRuns = CHUNK / kRun;
using Chunks = Patch<LINES, CHUNK / kParts>;
using Pair = Vector<float, 2>;
static_assert(LINES * Chunks::kPitch * sizeof(In) <= SHARED_BYTES);

constexpr int kExponentBias = 127, kMantissaBits = 23;
constexpr int kScaledExponent = 14;  // Of a chunk's largest value.
/// Further below that, high and low together lose bits.
constexpr int kWidestSpread = 28;
/// Below this, scaling a chunk's sums back could underflow.
constexpr int kLeastExponent = -60;

DEVICE float power_of_two(int exponent) {
  return bit_cast<float>((exponent + kExponentBias) << kMantissaBits);
}

DEVICE Pair pair_at(const float* line, int i) { return {line[2 * i], line[2 * i + 1]}; }
DEVICE Pair pair_at(const c32* line, int i) { return {line[i].re, line[i].im}; }

struct Scaling {
  float factor;  ///< Applied before splitting.
  float scale;   ///< Stored for the way back.
};

/// For the chunk that 32 lanes hold.
DEVICE Scaling scaling_of(const Pair (&pairs)[kRuns]) {
  u32 largest = 0, below_smallest = ~0U;  // Zeros wrap round, and so are left out.
#pragma unroll
  for (int i = 0; i < 2 * kRuns; ++i) {
    const u32 magnitude = bit_cast<u32>(pairs[i / 2].at[i % 2]) & 0x7FFFFFFF;
    largest = most(largest, magnitude);
    below_smallest = least(below_smallest, magnitude - 1);
  }
#if TARGET_GFX
  largest = extreme_of_32_lanes<true>(largest);
  const u32 smallest = extreme_of_32_lanes<false>(below_smallest) + 1;
#else
  largest = __reduce_max_sync(~0U, largest);
  const u32 smallest = __reduce_min_sync(~0U, below_smallest) + 1;
#endif
  const int top = static_cast<int>(largest >> kMantissaBits) - kExponentBias;
  const int bottom = static_cast<int>(smallest >> kMantissaBits) - kExponentBias;
  if (largest == 0) return {0, 0};
  if (top < kLeastExponent || top > kExponentBias) return {0, bit_cast<float>(~0U)};
  const float scale = power_of_two(top - kScaledExponent);
  return {power_of_two(kScaledExponent - top), top - bottom > kWidestSpread ? -scale : scale};
}

DEVICE void store_pieces(f16* run, float first, float second) {
  const Vector<f16, 2> high{narrow<f16>(first), narrow<f16>(second)};
  const Vector<f16, 2> low{narrow<f16>((first - widen(high.at[0])) * 0x1p11F),
                           narrow<f16>((second - widen(high.at[1])) * 0x1p11F)};
  *reinterpret_cast<Vector<f16, 2>*>(run) = high;
  if (kPieces == 2) *reinterpret_cast<Vector<f16, 2>*>(run + kAlternation) = low;
}

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args, ARGUMENT PrepassArgs prepass) {
  const Chunks patch(args, prepass);
  await_previous_kernel();
  release_next_kernel();
  if (is_zero(alpha_of(args))) return;

  In* staged = reinterpret_cast<In*>(shared_memory());
  patch.stage(args, staged);

  const int lane = thread_index() % 32, copies = patch.of_b ? kParts : 1;
  const i64 chunk = patch.first_k * kParts / CHUNK, ld = patch.target.ld;
  const i64 all_lines = patch.lines * copies * (patch.target.stride == 0 ? 1 : args.batch);
  const i64 first_line = (patch.member * patch.lines + patch.first_line) * copies;
  float* scales = in_workspace<float>(args, patch.target.scales) + chunk * all_lines + first_line;
  f16* pieces = in_workspace<f16>(args, patch.target.start) + first_line * ld + kPieces * chunk * CHUNK +
                2 * lane + (kPieces - 1) * (2 * lane / kAlternation * kAlternation);
  const int runs = least<i64>(kRuns, ld / (kPieces * kRun) - chunk * kRuns);
  const int lines = least<i64>(LINES, patch.lines - patch.first_line);

#pragma unroll
  for (int pass = 0; pass < LINES / (THREADS / 32); ++pass) {
    const int line = pass * (THREADS / 32) + thread_index() / 32;
    if (line >= lines) break;
    Pair pairs[kRuns];
#pragma unroll
    for (int run = 0; run < kRuns; ++run)
      pairs[run] = pair_at(staged + line * Chunks::kPitch, 32 * run + lane);
    const auto [factor, scale] = scaling_of(pairs);
    if (lane < copies) scales[line * copies + lane] = scale;
#pragma unroll
    for (int run = 0; run < kRuns; ++run) {
      if (run >= runs) break;
      const float first = pairs[run].at[0] * factor, second = pairs[run].at[1] * factor;
      f16* target = pieces + line * copies * ld + run * kPieces * kRun;
      store_pieces(target, first, copies == 2 ? -second : second);
      if (copies == 2) store_pieces(target + ld, second, first);
    }
  }
}
