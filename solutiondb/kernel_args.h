// The first argument of every kernel. This text is compiled into the host code and into each kernel, so it
// includes nothing. Stored kernels depend on the layout: fields may be appended, and never changed. What only
// one plan needs goes into a further argument of that plan's own, such as prepass_args.h.
#pragma once

namespace gemmsmith {

/// Which part of a square matrix is stored. The rest of A or B is its mirror image or, to a solve and to a
/// kernel for triangles, zero. The rest of C and D is never touched.
enum Structure : int {
  kGeneral = 0,
  kUpper = 1,         ///< Only the upper triangle is data.
  kLower = 2,         ///< Only the lower triangle is data.
  kHermitian = 4,     ///< The other triangle is the conjugate mirror, and the diagonal is real.
  kUnitDiagonal = 8,  ///< The diagonal is 1, and is not read.
};

/// The part of a product that a kernel for triangles computes.
enum Region : short {
  kWhole,
  kLowerTiles,  ///< Only the tiles that meet that triangle of D.
  kUpperTiles,
  kUpToRow,  ///< A is triangular, so a tile's K ends, or starts, at its rows.
  kFromRow,
  kUpToColumn,  ///< B is triangular: likewise, at the tile's columns.
  kFromColumn,
};

/// What a kernel for triangles takes of alpha, which the host cannot change if it is on the device.
enum AlphaForm : short { kAsGiven, kRealAlpha, kConjugateAlpha };

/// Element (row, column) of member i is `first(i)[offset + row + column * ld]`, where `first(i)` is
/// `data + i * stride`, or `data[i]` if `indirect`. All three count elements.
struct MatrixArg {
  void* data;
  long long ld;
  long long stride;
  long long offset;
  int indirect;
  int transposed;  ///< GEMM kernels have this compiled in. A solve on the right has it set for X.
  int conjugated;
  int structure;  ///< Structure bits.
};

/// `*pointer`, of the compute type and on the device, or else the value.
struct ScalarArg {
  const void* pointer;
  double real;
  double imaginary;
};

/// The schedule's divisors, each as 2^31 / divisor + 1. All are 0 if the grid is too large for that to be
/// exact.
struct Reciprocals {
  unsigned splits, member, band, group, last_group;
};

struct KernelArgs {
  MatrixArg a, b, c, d;
  ScalarArg alpha, beta;
  const void* gate;  ///< If not null, a scalar on the device. If that is zero, alpha counts as zero.
  const void* bias;  ///< m values of the output type for each group, or null.
  long long m, n, k, batch;

  // The schedule: see codegen/kernels/common/schedule.h.
  unsigned first_block;  ///< Added to the block index: a huge grid takes several launches.
  unsigned blocks;       ///< Of all those launches. A persistent kernel runs them on a smaller grid.
  int tiles_m, tiles_n;  ///< Tiles of one batch member, rounded up to whole clusters.
  int group;             ///< Tiles are visited in bands of this many clusters along m.
  int splits;            ///< Split-K: the number of slices. None is empty unless k is 0.
  long long slice_k;     ///< The length of a slice: whole K steps.
  /// Where slices leave their unscaled sums, in the compute type, as [slice][member][column][row] with no
  /// padding. Null if the slices form a cluster and add up among themselves.
  void* partials;
  /// The batch shares B and runs as one product of m * batch rows, which `tiles_m` then covers.
  int folded;
  /// 1 or -1 to sum K upwards or downwards, which keeps growing terms last; 0 for any order.
  /// Only the families that a solve uses for its updates heed it.
  int k_order;

  // What the host has worked out, since a short kernel would notice the time that one thread takes for it.
  Reciprocals reciprocals;
  short alpha_is_nonzero, beta_is_zero;  ///< Not set for scalars on the device.

  char* workspace;
  unsigned long long* redone;  ///< If not null, counts the outputs that the guard of a math mode redid.
  unsigned dies;               ///< Of the GPU, which deals blocks to them in turn.
  Region region;
  AlphaForm alpha_form;

  // For kernels whose signature has scales, a second output, or groups.
  const float *scale_a, *scale_b;  ///< See `count_of_scales`.
  /// Laid out as D; with swiglu it has twice the rows, leading dimension and stride.
  void* aux;
  const int* group_ends;  ///< Running totals of the groups' columns. A's members are the groups' matrices.
  int groups;

  /// Each tile goes to its mirror image in D too. D must be aligned to 16 bytes, and K must not be split.
  int mirrored;
};

/// A CUtensorMap: the opaque description of an operand for TMA, Hopper's tensor memory accelerator.
struct alignas(64) TensorMap {
  unsigned long long bits[16];
};

/// The second argument of kernels whose record has operand boxes.
struct TensorMaps {
  TensorMap a, b, d, c;
  TensorMap a_edge, b_edge;  ///< Their boxes hold the lines of a K-major operand that fill no whole box.
};

/// The strides, in bytes, of the two dimensions by which a tensor map reaches any member of a pointer array.
constexpr unsigned long long kMemberStep = 16, kMemberLeap = 1ULL << 34;

}  // namespace gemmsmith
