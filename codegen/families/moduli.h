// The constants of the residue number system, for codegen/kernels/residues/moduli.h.
#pragma once

#include <string>

#include "problems/types.h"

namespace gemmsmith {

/// For `f64` or `c64`.
std::string moduli_macros(Type type);

}  // namespace gemmsmith
