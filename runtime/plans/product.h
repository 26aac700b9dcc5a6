// One matrix product as launches. Every plan is built on it.
#pragma once

#include "runtime/layout.h"

namespace gemmsmith {

/// One of the problem's matrices, whole and untransposed.
MatrixArg matrix_arg(const Problem& problem, Operand operand);

/// The Structure bits of the problem's square matrix, which has this form.
int structure_of(const Problem& problem, Form form);

/// All but a solve are one product, or two.
constexpr bool is_product(Op op) { return !info_of(op).in_place; }

/// Such an operation's first product: operands, scalars and sizes, but no tiles yet.
Launch whole_product(const Problem& problem);
/// What a rank-2k update adds to its first product: that with A and B exchanged.
Launch exchanged(Launch first);
/// The same product, added to what an earlier one left in D.
Launch adding_to_d(Launch product);

/// Calls `append` with each product of the problem, until the layout is refused.
void each_product(const Problem& problem, const Layout& layout, auto append) {
  const Launch first = whole_product(problem);
  append(first);
  if (info_of(problem.op).is_rank_2k() && layout.refusal == nullptr) append(exchanged(first));
}

/// Whether `bytes` divides the matrix's leading dimension, stride and offset.
bool is_aligned(const MatrixArg& matrix, Type type, int bytes);
/// Has the layout accept only calls in which `bytes` divides that pointer.
void demand_alignment(Source source, int bytes, Layout& layout);

/// How many different matrices the batch or the groups hold of an operand: one if they share it.
int64_t distinct_members(const MatrixArg& matrix, const KernelArgs& args);

/// What a GEMM kernel loads for each element of A and B.
int loaded_bytes(const KernelInfo& kernel);

/// Appends the launches of `product` by the solution's gemm and reduce kernels, or sets the layout's refusal.
/// Split-K adds up within a cluster, or through the workspace if the solution has a reduce kernel.
void append_product(Launch product, const Solution& solution, Layout& layout);

/// Appends a launch of `blocks` blocks, or refuses if there are too many.
void append_launch(Launch launch, int64_t blocks, Layout& layout);

}  // namespace gemmsmith
