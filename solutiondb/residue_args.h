// The further argument of the kernels of the residues plan, and what they tell each other through the
// workspace. The rules of kernel_args.h apply.
#pragma once

namespace gemmsmith {

/// Planes of residues: one for each modulus, or two for a complex number.
constexpr int kRealPlanes = 15, kComplexPlanes = 32;

/// What the norms kernel finds for a row of A or a column of B.
struct LineScale {
  int exponent;  ///< The line is multiplied by this power of two, and rounded to integers.
  /// The guard accepts an output if its sum of magnitudes reaches the demands of both its lines together.
  float demand;
};

/// Of the panel in hand. It lies at the start of the workspace.
struct GuardState {
  double redo[2];  ///< The gate of the native kernel: not zero once the guard has refused an output.
  int idle;        ///< Alpha is zero, so there are no planes.
};

/// The residues of sums lie in cells of this size, down each column of cells in turn. A cell holds each plane
/// in turn, in the order of wgmma's registers.
constexpr int kCellRows = 64, kCellColumns = 16;

struct ResidueArgs {
  long long first_row, first_column, first_k;  ///< Of the panel, within the whole product.
  // These count bytes into the workspace.
  long long scales_a, scales_b;  ///< A LineScale for each line of the whole operand.
  long long planes;              ///< Of the operand that is converted.
  long long sums;                ///< Their residues, or else the native kernel's sums.
  long long outputs;             ///< What a redone panel adds to KernelArgs::redone.
  int of_b;                      ///< Which operand is converted.
  int copies;                    ///< The operand is not converted, but copied if the panel is redone.
  int judges;                    ///< The product is that of the magnitudes.
};

}  // namespace gemmsmith
