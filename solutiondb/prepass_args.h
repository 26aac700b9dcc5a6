// The further argument of the kernels of the packed and pieces plans. The rules of kernel_args.h apply.
#pragma once

namespace gemmsmith {

/// Where a pre-pass leaves its copy of an operand.
struct CopyArg {
  long long start;   ///< Bytes into the workspace.
  long long scales;  ///< Likewise, for the powers of two that undo the scaling of pieces.
  long long ld;
  long long stride;  ///< 0 if the batch shares one copy.
  int transposed;
  unsigned blocks;  ///< Of the pre-pass; 0 for an operand that it skips. A's blocks come first.
};

struct PrepassArgs {
  CopyArg a, b;
};

}  // namespace gemmsmith
