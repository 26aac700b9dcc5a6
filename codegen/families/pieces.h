#pragma once

#include "codegen/architecture.h"
#include "solutiondb/kernel.h"

namespace gemmsmith {

/// Real values along K that share a scale in the split kernel, and that GEMM kernels sum between drains.
constexpr int kPiecesChunk = 128;

/// Whether kernels of this signature may be those of the pieces plan, which reads any layout.
inline bool has_pieces(const Signature& signature) {
  return can_split(signature.type) && !signature.trans_a && !signature.trans_b && !signature.groups &&
         signature.activation != Activation::swiglu;
}

/// The 16-bit MFMAs of an MI200 flush subnormals, and three of them would gain only a third over an FP32 one.
inline bool cdna_reads_pieces(const Architecture& arch, Type type) {
  return arch.matrix_unit == MatrixUnit::mfma && arch.version >= 0x942 && type == Type::f32;
}

}  // namespace gemmsmith
