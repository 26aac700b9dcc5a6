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
    const int64_t members = distinct_members(source, args.batch);
    const int64_t blocks = ceil_div(lines, kernel_.tile_m) * ceil_div(args.k, kernel_.tile_k) * members;
    blocks_ += blocks;
    launch_.bytes += 2.0 * static_cast<double>(lines * members) * static_cast<double>(args.k) *
                     size_of(kernel_.signature.type);
    return static_cast<unsigned>(blocks);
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
