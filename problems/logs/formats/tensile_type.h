#pragma once

#include "problems/logs/record.h"
#include "problems/logs/yaml.h"

namespace gemmsmith::logs {

/// All that a problem type of Tensile or TensileLite says, as a record without sizes. Throws YAML::Exception.
Record read_problem_type(const YAML::Node& type, const Conventions& conventions, bool is_lite = false);

}  // namespace gemmsmith::logs
