// The residue number system. An integer within P / 2 of zero, where P is the product of the moduli, follows
// from its residues; and those of a product of matrices follow from the factors' by INT8 products.
//
// -1 has a square root j modulo each of the moduli for complex numbers. So re + j im and re - j im each
// multiply on their own, and a complex product takes two planes for each modulus where one might expect four.
#pragma once

#include "codegen/kernels/common/operands.h"
#include "solutiondb/residue_args.h"

/// An integer in three parts, of weights 1, 2^40 and 2^80. FP64 adds up small multiples of them exactly.
struct Limbs {
  double at[3];
};

struct Modulus {
  int p;
  struct Part {
    u32 low, high;  ///< What each byte of a 64-bit integer weighs modulo p; in an imaginary part, times j.
    u32 bias;       ///< Takes away the 2^63 that makes the integer unsigned.
    Limbs weight;   ///< Of this residue in the whole number, by the Chinese remainder theorem.
  } parts[2];
};

__device__ const Modulus kModuli[] = MODULI;
constexpr int kModulusCount = PLANES / PLANES_PER_MODULUS;

/// The residue that is nearest to zero, which fits a signed byte. `reciprocal` is 2^kShift / p, rounded, so
/// this is exact for values below 2^(kShift - 8).
template <int kShift>
DEVICE int centred_residue(int value, int p, int reciprocal) {
  if constexpr (kShift > 32)
    return value - p * ((__mulhi(value, reciprocal) + (1 << (kShift - 33))) >> (kShift - 32));
  return value - p * static_cast<int>((i64{value} * reciprocal + (1LL << (kShift - 1))) >> kShift);
}
template <int kShift>
DEVICE int reciprocal_of(int p) {
  return ((1LL << kShift) + p / 2) / p;
}

/// The low bytes of four values.
DEVICE u32 pack_bytes(const int* values) {
  return __byte_perm(__byte_perm(values[0], values[1], 0x40), __byte_perm(values[2], values[3], 0x40),
                     0x5410);
}

DEVICE double power_of_two(int exponent) { return bit_cast<double>(u64(exponent + 1023) << 52); }

/// The guard's magnitudes count in units of this power of two. A scaled line has a norm near 2^58, so its
/// typical element is 10 to 40 of them, and few reach a byte's limit.
DEVICE int magnitude_exponent(int k) {
  int exponent = 54;
  for (int covered = 1; covered < k; covered *= 4) --exponent;
  return exponent;
}

DEVICE GuardState& guard_state(const KernelArgs& args) { return *in_workspace<GuardState>(args, 0); }

/// Words of four residues in one plane of a cell.
constexpr int kCellWords = kCellRows * kCellColumns / 4;

DEVICE u32 cells_down(const KernelArgs& args) {
  return (static_cast<u32>(args.m) + kCellRows - 1) / kCellRows;
}
