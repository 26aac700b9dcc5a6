#pragma once

#include "problems/logs/outcome.h"

namespace gemmsmith::logs {

/// Completes `outcome.problem`, whose sizes are positive, with the record's leading dimensions and strides,
/// filled in and raised by its dialect's rules.
void read_layout(const Record& record, Outcome& outcome);

}  // namespace gemmsmith::logs
