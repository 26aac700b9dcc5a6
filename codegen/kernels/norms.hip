// The first launch of the residues plan. For each row of A and column of B it finds the largest power of two
// that keeps the line's norm within sqrt(P / 2). By Cauchy-Schwarz, every sum then lies within P / 2.
//
// Rounding scaled lines a and b to integers moves their product by at most (|a|_1 + |b|_1) / 2 + K / 4. The
// guard wants that below K u |a|.|b|, and each line's half of it becomes that line's demand.
#include "codegen/kernels/common/schedule.h"
#include "codegen/kernels/residues/moduli.h"

constexpr int kAlongK = THREADS / LINES, kInFlight = 8;

struct Norms {
  double squares, magnitudes;
};
static_assert(THREADS * sizeof(Norms) <= SHARED_BYTES);

DEVICE LineScale scale_of(Norms norms, int k) {
  // A line of zeros is exact, and outweighs any finite demand.
  if (norms.magnitudes == 0) return {0, bit_cast<float>(0xFF800000)};
  // NaN fails every test. Outside this range a square, or a sum that is scaled back, might leave FP64's.
  if (!(norms.squares > 0x1p-900 && norms.squares < 0x1p900)) return {0, bit_cast<float>(0x7FC00000)};

  constexpr double kMargin = 1 + 0x1p-16;  // For all the roundings, here and in the guard.
  const double room = MODULUS_PRODUCT / (2 * kMargin * norms.squares);
  const int exponent = (static_cast<int>(bit_cast<u64>(room) >> 52) - 1023) >> 1;
  constexpr double kRounding = kComplex ? 0.7072 : 0.5;
  const double error = kRounding * (norms.magnitudes * power_of_two(exponent) + k * kRounding / 2);
  return {exponent, static_cast<float>(kMargin * error / k * power_of_two(53 - 2 * magnitude_exponent(k)))};
}

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args, ARGUMENT ResidueArgs plan) {
  const u32 blocks_of_a = (args.m + LINES - 1) / LINES;
  const bool of_b = block_number(args) >= blocks_of_a;
  MatrixArg source = of_b ? args.b : args.a;
  if (of_b) source.transposed = !source.transposed;
  const i64 lines = of_b ? args.n : args.m;
  const i64 first_line = i64{block_number(args) - (of_b ? blocks_of_a : 0)} * LINES;
  await_previous_kernel();
  release_next_kernel();
  if (is_zero(alpha_of(args))) return;

  // A warp that goes across the lines still reads whole sectors along K, which suits a mirrored operand.
  const bool along_k = source.transposed && source.structure == kGeneral;
  const u32 thread = thread_index();
  const int line = along_k ? thread / kAlongK : thread % LINES,
            lane = along_k ? thread % kAlongK : thread / LINES;
  const In* first = member_of<const In>(source, 0);
  const int depth = first_line + line < lines ? args.k : 0;
  Norms own{};
  for (int k = lane; k < depth; k += kInFlight * kAlongK) {
    // Loads beyond the end repeat the last, as a branch would make each wait for the one before.
    const auto place = [&](int i) {
      return place_of(source, first_line + line, plan.first_k + least(k + i * kAlongK, depth - 1));
    };
    Vector<double, kParts> values[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i)
      values[i] = load_vector<kParts>(reinterpret_cast<const double*>(first + place(i).offset));
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
#pragma unroll
      for (int part = 0; part < kParts; ++part) {
        const bool counts = k + i * kAlongK < depth && (part == 0 || !place(i).real);
        const double value = counts ? values[i].at[part] : 0;
        own = {multiply_add(value, value, own.squares), own.magnitudes + fabs(value)};
      }
    }
  }

  Norms* shares = reinterpret_cast<Norms*>(shared_memory());
  shares[lane * LINES + line] = own;
  sync_block();
  if (thread >= LINES || first_line + thread >= lines) return;
  Norms total{};
#pragma unroll 8
  for (int i = thread; i < THREADS; i += LINES)
    total = {total.squares + shares[i].squares, total.magnitudes + shares[i].magnitudes};
  in_workspace<LineScale>(args, of_b ? plan.scales_b : plan.scales_a)[first_line + thread] =
      scale_of(total, args.k);
}
