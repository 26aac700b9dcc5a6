#pragma once

#include <string_view>

#include "problems/logs/formats.h"

namespace gemmsmith::logs {

/// Passes on the cases of one test, written as a flow mapping with lists, ranges or aliases. Throws
/// BadRecord.
void expand_test_line(std::string_view mapping, const RecordSink& take);

}  // namespace gemmsmith::logs
