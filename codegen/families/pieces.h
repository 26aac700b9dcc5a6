#pragma once

#include "codegen/architecture.h"
#include "solutiondb/kernel.h"

namespace gemmsmith {

/// Real values along K that share a scale in the split kernel, and that GEMM kernels sum between drains.
constexpr int kPiecesChunk = 128;

/// On Hopper, one piece needs no drains, and fewer scales keep its sums in the matrix unit for longer.
inline int pieces_chunk(const Architecture& arch, const Signature& signature) {
  return arch.is_hopper() && signature.compute == Compute::tf32 ? 2 * kPiecesChunk : kPiecesChunk;
}

/// Whether kernels of this signature may be those of the pieces plan, which reads any layout.
inline bool has_pieces(const Signature& signature) {
  if (signature.compute == Compute::tf32 && is_complex(signature.type)) return false;
  return can_split(signature.type) && !signature.trans_a && !signature.trans_b && !signature.groups &&
         signature.activation != Activation::swiglu;
}

/// The 16-bit MFMAs of an MI200 flush subnormals, and three of them would gain only a third over an FP32 one.
inline bool cdna_reads_pieces(const Architecture& arch, Type type) {
  return arch.matrix_unit == MatrixUnit::mfma && arch.version >= 0x942 && type == Type::f32;
}

}  // namespace gemmsmith
