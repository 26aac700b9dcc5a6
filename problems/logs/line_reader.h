#pragma once

#include "problems/logs/lines.h"
#include "problems/logs/tally.h"

namespace gemmsmith::logs {

/// Streams a log through the line and block formats.
void read_lines(Lines& lines, const Options& options, Tally& tally);

}  // namespace gemmsmith::logs
