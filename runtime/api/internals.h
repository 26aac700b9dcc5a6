// For the project's own programs, which link the C API statically. The shared library exports none of this.
#pragma once

#include <gemmsmith/gemmsmith.h>

#include <memory>
#include <vector>

#include "runtime/launcher.h"
#include "runtime/selection/choice.h"

namespace gemmsmith {

using Handle = std::unique_ptr<gemmsmith_handle, decltype(&gemmsmith_close)>;

/// A handle on catalogs in memory; pins in them force a solution. Its runs add to `redone`, a counter on the
/// device, if that is not null.
Handle open_handle(std::vector<Catalog> catalogs, std::shared_ptr<Device> device,
                   unsigned long long* redone = nullptr);

gemmsmith_problem to_c(const Problem& problem);

/// Throws InputError for a field that is out of range.
Problem from_c(const gemmsmith_problem& problem);

}  // namespace gemmsmith
