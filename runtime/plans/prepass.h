// A launch that rewrites operands into the workspace before the product, with one block for each patch.
#pragma once

#include "runtime/plans/product.h"
#include "solutiondb/prepass_args.h"

namespace gemmsmith {

class Prepass {
 public:
  Prepass(const Launch& product, const KernelInfo& kernel) : launch_(product), kernel_(kernel) {
    launch_.role = kernel.role;
  }

  /// Covers an operand that has `lines` rows of A or columns of B, and returns the blocks that this takes.
  unsigned cover(const MatrixArg& source, int64_t lines) {
    const KernelArgs& args = launch_.args;
    const int64_t members = distinct_members(source, args);
    const int64_t blocks = ceil_div(lines, kernel_.tile_m) * ceil_div(args.k, kernel_.tile_k) * members;
    blocks_ += blocks;
    const double written = kernel_.signature.compute == Compute::tf32 ? 0.5 : 1;
    launch_.bytes += (1 + written) * static_cast<double>(lines * members) * static_cast<double>(args.k) *
                     size_of(kernel_.signature.type);
    return static_cast<unsigned>(blocks);
  }

  /// Has the pack kernel copy the product's A or B to an aligned, general matrix, which takes its place.
  CopyArg pack(Launch& product, bool of_b, bool transposed, Layout& layout) {
    constexpr int64_t kLineAlignment = 128;  // Bytes: a cache line.
    KernelArgs& args = product.args;
    MatrixArg& operand = of_b ? args.b : args.a;
    const int size = size_of(kernel_.signature.type);
    const int64_t lines = of_b ? args.n : args.m, members = distinct_members(operand, args);
    const bool k_major = transposed != of_b;
    const int64_t ld = round_up(k_major ? args.k : lines, kLineAlignment / size);
    const int64_t elements = ld * (k_major ? lines : args.k);
    const CopyArg copy{.start = layout.reserve(elements * members * size),
                       .ld = ld,
                       .stride = members > 1 ? elements : 0,
                       .transposed = transposed,
                       .blocks = cover(operand, lines)};
    operand = {.ld = ld, .stride = copy.stride, .offset = copy.start / size, .transposed = transposed};
    (of_b ? product.b : product.a) = Source::workspace;
    return copy;
  }

  void append(const PrepassArgs& copies, Layout& layout) {
    if (blocks_ == 0) layout.refusal = "there is nothing to copy";
    launch_.plan_args.set(copies);
    append_launch(launch_, blocks_, layout);
  }

 private:
  Launch launch_;
  const KernelInfo& kernel_;
  int64_t blocks_ = 0;
};

}  // namespace gemmsmith
