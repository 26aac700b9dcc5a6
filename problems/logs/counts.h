// A count beside a record, as `sort | uniq -c`, a spreadsheet or a person puts it there.
#pragma once

#include <cstdint>
#include <string_view>

namespace gemmsmith::logs {

struct CountedLine {
  std::string_view rest;  ///< The trimmed line without its count.
  int64_t count = 0;      ///< 0 if it has none.
  /// The number stood first in the line and may be a date or a rank, unless the record follows it directly.
  bool doubtful = false;
};

CountedLine split_count(std::string_view line);

}  // namespace gemmsmith::logs
