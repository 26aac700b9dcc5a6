// The problem that the descriptors of an Lt product state.
#pragma once

#include "dropin/intercepted.h"
#include "dropin/lt_descriptors.h"

namespace gemmsmith::preload {

/// Completes `out`, whose call already has the matrices' pointers, or else refuses it. The descriptors are
/// left restated in column-major order.
void read_lt_product(const LtDialect& vendor, LtDescriptors& descriptors, const void* alpha, const void* beta,
                     Intercepted& out);

}  // namespace gemmsmith::preload
