// Compares the software under a catalog's timings with this machine's. No stored code is loaded.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "solutiondb/records.h"

namespace gemmsmith::cli {

struct Staleness {
  int64_t winners = 0;                    ///< Measured ones with at least one cause.
  std::map<std::string, int64_t> causes;  ///< Each with the number of winners that it touches.
  std::vector<std::string> unchecked;     ///< What this machine cannot tell, and why.
};

Staleness staleness_of(const Catalog& catalog);

}  // namespace gemmsmith::cli
