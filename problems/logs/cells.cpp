#include "problems/logs/cells.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "problems/logs/record.h"

namespace gemmsmith::logs {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// Moves a quoted cell from the start of `line` to `cell`. Returns whether its quote closes.
bool take_quoted(std::string_view& line, std::string& cell) {
  do {
    const size_t end = line.find('"', 1);
    cell += line.substr(1, end - 1);
    line.remove_prefix(std::min(end, line.size() - 1) + 1);
    if (end == line.npos) return false;
    if (line.starts_with('"')) cell += '"';
  } while (line.starts_with('"'));
  return true;
}

/// Where a complex scalar at the start of `line` closes, or 0.
size_t end_of_scalar(std::string_view line) {
  constexpr size_t kLongestScalar = 80;
  const size_t end = line.starts_with('(') ? line.substr(0, kLongestScalar).find(')') : 0;
  return end == line.npos ? 0 : end;
}

/// Whether `text` is digits with `mark` before each group of three.
bool is_grouped(std::string_view text, char mark) {
  const auto groups = split(text, mark);
  const auto is_digits = [](std::string_view group) {
    return group.find_first_not_of(kDigits) == group.npos;
  };
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::ranges::all_of(groups, is_digits) &&
         std::all_of(groups.begin() + 1, groups.end(), [](auto group) { return group.size() == 3; });
}

}  // namespace

Cells split_cells(std::string_view line, char separator) {
  const std::string_view blanks = separator == '\t' ? " " : " \t";
  const std::string_view separators = separator == ' ' ? blanks : std::string_view(&separator, 1);
  Cells cells;
  while (!(line = trim(line, blanks)).empty()) {
    std::string cell;
    if (line.starts_with("=\"")) line.remove_prefix(1);  // How a spreadsheet is told to keep text.
    if (line.starts_with('"')) cells.open_quote = !take_quoted(line, cell);
    const size_t end = std::min(line.find_first_of(separators, end_of_scalar(line)), line.size());
    cell += line.substr(0, end);
    cells.emplace_back(trim(cell));
    cells.width = cells.size() + (end < line.size() ? 1 : 0);
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

char first_separator(std::string_view line) {
  const size_t found = line.find_first_of(",;\t");
  return found == line.npos ? ',' : line[found];
}

std::string plain_number(std::string_view cell, char separator, bool is_whole, std::string_view column) {
  std::string text(cell);
  if (cell.find_first_not_of(kDigits) == cell.npos) return text;
  for (const std::string_view thin : {"\xE2\x80\xAF", "\xE2\x80\x99"}) {  // A narrow space; an apostrophe.
    for (size_t at = text.find(thin); at != text.npos; at = text.find(thin, at))
      text.replace(at, thin.size(), " ");
  }
  for (const char mark : {',', '.', ' ', '\''}) {
    const char point = mark == '.' ? ',' : mark == ',' ? '.' : text.find(',') == text.npos ? '.' : ',';
    const std::string_view whole_part = std::string_view(text).substr(0, text.find(point));
    if (!is_grouped(whole_part, mark)) continue;
    // One comma or point before three digits may be a decimal mark, unless the separator tells.
    const bool doubtful = (mark == '.' || (mark == ',' && separator != ',')) &&
                          whole_part.size() == text.size() && std::ranges::count(text, mark) == 1;
    if (doubtful && (!is_whole || separator == ',')) break;
    if (doubtful && text.ends_with("000")) {
      throw BadRecord(
          fmt::format("{} is {}, where '{}' could mark thousands or decimals; save it without the mark",
                      printable(column), in_quotes(cell), mark));
    }
    std::erase(text, mark);
    break;
  }
  std::ranges::replace(text, ',', '.');
  return to_real(text) ? text : std::string(cell);
}

}  // namespace gemmsmith::logs
