// One matrix product as launches. Every plan kind is built on it.
#pragma once

#include "runtime/layout.h"

namespace gemmsmith {

/// One of the problem's matrices, whole and untransposed.
MatrixArg matrix_arg(const Problem& problem, Operand operand);

/// A gemm, symm or hemm as one product: operands, scalars and sizes, but no tiles yet.
Step whole_product(const Problem& problem);

/// Whether `bytes` divides the matrix's leading dimension, stride and offset.
bool is_aligned(const MatrixArg& matrix, Type type, int bytes);

/// How many different matrices a batch holds of this operand: one if its members share it.
int64_t distinct_members(const MatrixArg& matrix, int64_t batch);

/// Whether the kernel would run the batch as one taller product.
bool would_fold(const KernelArgs& args, const KernelInfo& kernel);

/// Appends the launches of `product` by the solution's gemm and reduce kernels, or sets the layout's refusal.
void append_product(Step product, const Solution& solution, Layout& layout);

/// Appends a launch of `blocks` blocks, or refuses if there are too many.
void append_step(Step step, int64_t blocks, Layout& layout);

}  // namespace gemmsmith
