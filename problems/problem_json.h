#pragma once

#include <nlohmann/json_fwd.hpp>

#include "problems/problem.h"

namespace gemmsmith {

/// The fields that `inspect --json` and `query --json` print.
nlohmann::ordered_json problem_to_json(const Problem& problem);

}  // namespace gemmsmith
