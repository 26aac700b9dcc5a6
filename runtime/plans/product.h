// One matrix product as launches. Every plan is built on it.
#pragma once

#include "runtime/layout.h"

namespace gemmsmith {

/// One of the problem's matrices, whole and untransposed.
MatrixArg matrix_arg(const Problem& problem, Operand operand);

/// Whether the operation is one general product, once a symmetric operand is mirrored.
constexpr bool is_one_product(Op op) {
  return info_of(op).a != Form::triangular && info_of(op).c == Form::general;
}

/// Such an operation as one product: operands, scalars and sizes, but no tiles yet.
Launch whole_product(const Problem& problem);

/// Whether `bytes` divides the matrix's leading dimension, stride and offset.
bool is_aligned(const MatrixArg& matrix, Type type, int bytes);

/// How many different matrices a batch holds of this operand: one if its members share it.
int64_t distinct_members(const MatrixArg& matrix, int64_t batch);

/// Appends the launches of `product` by the solution's gemm and reduce kernels, or sets the layout's refusal.
/// Split-K adds up within a cluster, or through the workspace if the solution has a reduce kernel.
void append_product(Launch product, const Solution& solution, Layout& layout);

/// Appends a launch of `blocks` blocks, or refuses if there are too many.
void append_launch(Launch launch, int64_t blocks, Layout& layout);

}  // namespace gemmsmith
