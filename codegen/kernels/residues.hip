// Converts a panel of A or B: scales its lines, rounds them to integers, and writes a K-major plane of bytes
// for each residue. A last plane holds the magnitudes, rounded down, for the guard.
//
// Lines are padded with zeros to whole steps of K. Within a step the order of K is that which suits the
// threads, as it is the same for A and B.
#include "codegen/kernels/common/nvidia.h"
#include "codegen/kernels/common/prepass.h"
#include "codegen/kernels/residues/moduli.h"

constexpr int kStep = 128;
using Part = Patch<LINES, kStep>;
static_assert(LINES * Part::kPitch * sizeof(In) <= SHARED_BYTES);

/// A line's step is shared by `kAbreast` threads, each of which writes `kRun` bytes of every plane.
constexpr int kAbreast = THREADS / LINES, kRun = kStep / kAbreast;

/// An integer plus 2^63.
struct Biased {
  u32 low, high;
};

DEVICE Biased rounded(double value) { return bit_cast<Biased>(__double2ll_rn(value) ^ 1ULL << 63); }

/// Congruent to the integer, and below 2^19.
DEVICE int folded(Biased value, const Modulus::Part& part) {
  return dp4a(value.high, part.high, dp4a(value.low, part.low, part.bias));
}

DEVICE int magnitude_of(Biased value, int exponent) {
  const int high = value.high ^ 1U << 31;
  return least((high < 0 ? ~high : high) >> (exponent - 32), 127);
}

DEVICE void store_run(char* to, const int (&bytes)[kRun]) {
  store_global(reinterpret_cast<u32*>(to),
               vector_of<kRun / 4>([&](int i) { return pack_bytes(bytes + 4 * i); }));
}

DEVICE void convert(const In* staged, LineScale scale, int k, char* to, i64 plane_bytes) {
  Biased values[kRun][kParts];
  int bytes[kParts][kRun] = {};
  const int exponent = magnitude_exponent(k);
#pragma unroll
  for (int i = 0; i < kRun; ++i) {
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      values[i][part] = rounded(bit_cast<Vector<double, kParts>>(staged[i * kAbreast]).at[part] *
                                power_of_two(scale.exponent));
      bytes[0][i] = most(bytes[0][i], magnitude_of(values[i][part], exponent));
    }
  }
  store_run(to + PLANES * plane_bytes, bytes[0]);

#pragma unroll
  for (int m = 0; m < kModulusCount; ++m) {
    const Modulus& modulus = kModuli[m];
    const int reciprocal = reciprocal_of<32>(modulus.p);
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      const int re = folded(values[i][0], modulus.parts[0]);
      const int im = kComplex ? folded(values[i][kParts - 1], modulus.parts[1]) : 0;
      bytes[0][i] = centred_residue<32>(re + im, modulus.p, reciprocal);
      if (kComplex) bytes[kParts - 1][i] = centred_residue<32>(re - im, modulus.p, reciprocal);
    }
#pragma unroll
    for (int part = 0; part < kParts; ++part, to += plane_bytes) store_run(to, bytes[part]);
  }
}

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args, ARGUMENT ResidueArgs plan) {
  PrepassArgs operands{};
  operands.a.blocks = plan.of_b ? 0 : args.blocks;
  Part patch(args, operands);
  const int line_in_patch = static_cast<u32>(thread_index()) / kAbreast,
            lane = static_cast<u32>(thread_index()) % kAbreast;
  const i64 lines = patch.lines, ld = (args.k + kStep - 1) / kStep * kStep;
  const i64 line = patch.first_line + line_in_patch, start = line * ld + patch.first_k;
  await_previous_kernel();
  release_next_kernel();
  const bool idle = is_zero(alpha_of(args));
  if (!plan.copies && block_number(args) == 0 && thread_index() == 0) guard_state(args) = {{0, 0}, idle};
  if (idle || (plan.copies && guard_state(args).redo[0] == 0)) return;

  // A mirrored operand is read by its place in the whole matrix.
  const i64 first_line = plan.of_b ? plan.first_column : plan.first_row;
  patch.first_line += first_line;
  patch.lines += first_line;
  patch.first_k += plan.first_k;
  KernelArgs whole{};
  whole.k = plan.first_k + args.k;
  In* staged = reinterpret_cast<In*>(shared_memory());
  patch.stage(whole, staged);
  if (line >= lines) return;

  staged += line_in_patch * Part::kPitch + lane;
  if (plan.copies) {
#pragma unroll
    for (int k = 0; k < kStep; k += kAbreast)
      in_workspace<In>(args, plan.planes)[start + lane + k] = staged[k];
  } else {
    const LineScale scale =
        in_workspace<LineScale>(args, plan.of_b ? plan.scales_b : plan.scales_a)[first_line + line];
    convert(staged, scale, args.k, in_workspace<char>(args, plan.planes + start + lane * kRun), lines * ld);
  }
}
