// A kernel as data: all that the runtime needs to judge and launch it without knowing its family.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "problems/problem.h"

namespace gemmsmith {

/// What a kernel does within a plan.
enum class Role : uint8_t {
  modular,   ///< Multiplies planes of INT8 residues. It is first, as it stands for its solution.
  gemm,      ///< D = activation(alpha A B + beta C + bias), or the partial sums of one slice of K.
  reduce,    ///< Adds up partial sums in slice order, and finishes D.
  pack,      ///< Copies operands to aligned, general matrices.
  split,     ///< Scales FP32 operands and writes them as 16-bit pieces.
  solve,     ///< Solves with one diagonal block of a triangle.
  norms,     ///< Finds the scale of each line of FP64 operands.
  residues,  ///< Writes FP64 operands as planes of INT8 residues.
  rebuild,   ///< Turns the residues of sums back into FP64, and finishes D.
  mirror,    ///< Copies the lower triangle of D to the upper one.
};
constexpr Spellings<10> spellings(Role) {
  return {"modular", "gemm", "reduce", "pack", "split", "solve", "norms", "residues", "rebuild", "mirror"};
}

/// The types, layout and epilogue that a kernel is compiled for. Conjugation is a run-time argument.
struct Signature {
  Type type = Type::f32;
  Type out_type = Type::f32;
  bool trans_a = false;
  bool trans_b = false;
  /// For an operation with a triangular operand or a result in one triangle. It honours KernelArgs::region.
  bool triangle = false;
  // As in Problem.
  std::optional<Type> type_b;
  Compute compute = Compute::standard;  ///< The accuracy that it gives up, which a problem must allow.
  Scale scale_a = Scale::none, scale_b = Scale::none;
  Activation activation = Activation::none;
  bool aux = false;
  bool groups = false;

  [[nodiscard]] bool scales_along_k() const { return changes_along_k(scale_a) || changes_along_k(scale_b); }
  /// Whether it is one of the classic BLAS's: no 8-bit type, less accuracy, activation or groups.
  [[nodiscard]] bool is_plain() const {
    return size_of(type) > 1 && *this == Signature{type, out_type, trans_a, trans_b, triangle};
  }

  auto operator<=>(const Signature&) const = default;
};

/// That of the problem's kernels which read untransposed operands and give up no accuracy. Problems share
/// kernels only if they agree in it.
Signature signature_of(const Problem& problem);

/// What one transfer of TMA moves, in elements. All zero if the kernel does not use TMA.
struct Box {
  int inner = 0;  ///< Along the contiguous dimension.
  int outer = 0;
  int swizzle_bytes = 0;
};

/// The largest sizes for which a special kernel is worth considering; 0 for any. It is right beyond them too.
struct Niche {
  int m = 0, n = 0, k = 0;

  [[nodiscard]] bool holds(int64_t rows, int64_t columns, int64_t depth) const {
    return (m == 0 || rows <= m) && (n == 0 || columns <= n) && (k == 0 || depth <= k);
  }
};

/// The cost model's inputs, in clock cycles of one compute unit.
struct KernelCost {
  double macs_per_cycle = 1;  ///< Multiply-adds of `type`, with enough blocks resident to hide latency.
  double step_cycles = 0;     ///< The least that one K step takes a block, however idle the unit.
  double tile_cycles = 0;     ///< A tile's start and stores, as far as its own maths does not hide them.
  int blocks_per_unit = 1;
  /// For each element of A and B that a block packs. Kernels with this cost share D evenly among their tiles,
  /// and compute no padding.
  double pack_cycles = 0;
};

/// What new kernels are compiled for.
constexpr int kKernelAbi = 2;

struct KernelInfo {
  std::string name;  ///< Spells the parameters, and is the entry point's symbol.
  std::vector<std::pair<std::string, int>> parameters;  ///< For people only.
  Role role = Role::gemm;
  Signature signature;
  Math math = Math::ieee;

  int abi = 1;  ///< The form of its arguments: see runtime/arguments.h.

  int tile_m = 1, tile_n = 1, tile_k = 1;
  int tile_members = 1;  ///< Consecutive members of a batch that one block takes.
  int threads = 1;
  int shared_bytes = 0;  ///< Dynamic shared memory.
  int cluster_m = 1, cluster_n = 1;
  Box box_a, box_b, box_d;

  /// Bytes that must divide an operand's address, leading dimension and stride; 1 for no demand.
  int align_a = 1, align_b = 1, align_d = 1;  // D's holds for C too.
  int64_t max_extent = INT64_MAX;             ///< Of m, n, k and batch.
  int64_t max_ld = INT64_MAX;                 ///< For kernels with 32-bit offsets inside a tile.
  int max_cluster_splits = 1;                 ///< Slices of K that can add up within a cluster.
  bool writes_partials = false;               ///< Can leave slices of K to a reduce kernel.
  bool persistent = false;                    ///< A resident grid walks over all blocks' work.
  bool dependent_launch = false;  ///< Waits for the previous kernel itself, so it may start early (PDL).
  bool pointer_arrays = false;    ///< Honours MatrixArg::indirect.
  bool mirrors = false;  ///< Honours MatrixArg::structure: symmetric, Hermitian or triangular operands.
  bool folds = false;    ///< Honours KernelArgs::folded.
  bool stores_mirror_image = false;  ///< Honours KernelArgs::mirrored.
  bool reads_pieces = false;         ///< Multiplies what a split kernel wrote, not A and B.

  Niche niche;
  KernelCost cost;
};

/// What the compiler reported.
struct Resources {
  int registers = 0;
  int static_shared_bytes = 0;
  int spill_bytes = 0;
};

struct Kernel {
  KernelInfo info;
  std::string arch;
  /// The rest is empty until the kernel is compiled.
  std::string id;        ///< A hash of the source's tokens, options and compiler.
  std::string compiler;  ///< Name and version.
  std::string source;    ///< Self-contained. Shipped databases leave it out.
  std::string code;      ///< A cubin, an AMD code object or a host shared library.
  Resources resources;
};

using KernelPtr = std::shared_ptr<const Kernel>;

}  // namespace gemmsmith
