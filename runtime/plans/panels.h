// How the residues plan cuts a product into parts whose planes fit its workspace.
#pragma once

#include <optional>

#include "problems/types.h"
#include "solutiondb/kernel_args.h"

namespace gemmsmith {

/// K goes in stretches, each a product of its own. Within one, each panel of the outer operand is converted
/// once, and each panel of the inner operand once for each of those.
struct Panels {
  bool b_is_inner;
  int64_t rows, columns, depth;  ///< The largest of each; the last may be smaller.
  // Bytes of workspace.
  int64_t planes_of_a, planes_of_b, sums;
};

/// Lines are padded to whole steps of K.
constexpr int64_t kResidueStep = 128;

/// Of residues. An operand has one more, of magnitudes.
int planes_of(Type type);

/// With at most `bytes` in all. An `edge` that is not 0 limits the rows and columns, and a quarter of the
/// depth; it is a multiple of kResidueStep. Nothing if even the smallest panels do not fit.
std::optional<Panels> choose_panels(const KernelArgs& product, Type type, int64_t bytes, int64_t edge);

}  // namespace gemmsmith
