// Which solutions could serve a problem.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "problems/problem.h"
#include "solutiondb/device_info.h"
#include "solutiondb/solution.h"

namespace gemmsmith {

struct Candidate {
  Solution solution;  ///< Not compiled.
  double estimate_us = 0;
};

/// `--param`: the values allowed for a parameter of the main kernel, for a setting, or for "family" or
/// "plan". Solutions that lack a named parameter are left out.
using Restriction = std::map<std::string, std::vector<std::string>>;

struct Candidates {
  std::vector<Candidate> ranked;        ///< By estimate, fastest first.
  std::map<std::string, int> rejected;  ///< By reason.
};

/// Throws InputError for an unknown parameter.
void validate(const Restriction& restriction);

/// A mode includes those before it. Throws as `validate` does. Thread-safe.
Candidates candidates_for(const Problem& problem, Math math, const DeviceInfo& device,
                          const Restriction& restriction = {});

/// Solutions that between them accept every valid problem with this one's operation and types, at any
/// alignment and with no workspace. Not compiled.
std::vector<Solution> fallbacks_for(const Problem& problem, const DeviceInfo& device);

}  // namespace gemmsmith
