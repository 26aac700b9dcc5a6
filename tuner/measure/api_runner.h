#pragma once

#include <gemmsmith/gemmsmith.h>

#include "runtime/launcher.h"

namespace gemmsmith {

/// Makes a call as an application would, through the public C API. Its workspace is as large as the selection
/// asks, and `scalar_type` is that of alpha and beta. Throws Error if the call fails.
void run_through_api(const gemmsmith_selection& selection, Type scalar_type, const Call& call,
                     int member_alignment);

}  // namespace gemmsmith
