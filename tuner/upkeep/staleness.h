// Evidence that no longer holds: finding it, and letting imported winners be served again.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "solutiondb/store.h"

namespace gemmsmith {

struct Staleness {
  int64_t winners = 0;                    ///< Measured ones with at least one cause.
  std::map<std::string, int64_t> causes;  ///< Each with the number of winners that it touches.
  std::vector<std::string> unchecked;     ///< What this machine cannot tell, and why.
};

/// Compares the software under a catalog's timings with this machine's. No stored code is loaded.
Staleness staleness_of(const Catalog& catalog);

/// Stores the `checked` of each of `winners`, unless another writer has replaced it meanwhile. Returns how
/// many it stored.
int64_t record_checks(Store& store, const DeviceInfo& device, const std::vector<Winner>& winners);

}  // namespace gemmsmith
