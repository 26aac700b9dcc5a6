// One FP64 product as launches on INT8 residues.
#pragma once

#include "runtime/layout.h"

namespace gemmsmith {

/// The kernels that it takes, beside a GEMM kernel for what the guard refuses.
inline constexpr std::array kResidueRoles = {Role::modular, Role::norms, Role::residues, Role::rebuild};

/// Like `append_product`, but it overwrites the workspace from its start. See `choose_panels` for `edge`.
void append_residue_product(const Launch& product, const Solution& solution, int edge, Layout& layout);

}  // namespace gemmsmith
