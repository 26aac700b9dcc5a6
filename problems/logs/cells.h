#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gemmsmith::logs {

struct Cells : std::vector<std::string> {
  size_t width = 0;         ///< With the empty cells at the end.
  bool open_quote = false;  ///< The line ended inside a quoted cell.
};

/// The trimmed and unquoted cells of a row, without empty ones at its end. A complex scalar in parentheses
/// stays whole. A space as `separator` stands for any run of blanks.
Cells split_cells(std::string_view line, char separator);

/// The first comma, semicolon or tab in `line`; a comma if there is none.
char first_separator(std::string_view line);

/// A number that a spreadsheet saved, without its thousands marks and with a decimal point. Other text stays
/// as it is. Throws BadRecord, naming `column`, if a whole number could be read in two ways.
std::string plain_number(std::string_view cell, char separator, bool is_whole, std::string_view column);

}  // namespace gemmsmith::logs
