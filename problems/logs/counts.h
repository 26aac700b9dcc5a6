// A count beside a record, as `sort | uniq -c`, a spreadsheet or a person puts it there.
#pragma once

#include <cstdint>
#include <string_view>

namespace gemmsmith::logs {

struct CountedLine {
  std::string_view rest;  ///< The trimmed line without its count.
  int64_t count = 0;      ///< 0 if it has none.
  /// A number that stands first may be a date or a rank, unless the record follows it directly. Some forms
  /// may be a label either way.
  enum class Doubt : uint8_t { none, unless_adjacent, always } doubt = Doubt::none;

  /// Whether the count is that of the record which starts at `record`, within `rest`.
  [[nodiscard]] bool counts(std::string_view record) const;
};

CountedLine split_count(std::string_view line);

}  // namespace gemmsmith::logs
