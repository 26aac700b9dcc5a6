#include "problems/logs/counts.h"

#include <algorithm>
#include <optional>
#include <string>

#include "base/text.h"
#include "problems/logs/vocabulary.h"

namespace gemmsmith::logs {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kSeparators = " \t,;\"";
constexpr size_t kNone = std::string_view::npos;

using Doubt = CountedLine::Doubt;

/// "    900 command", "1,200 command", "900,command" or "900x command".
std::optional<CountedLine> count_before(std::string_view line) {
  constexpr size_t kUniqWidth = 7, kCatWidth = 6;
  const size_t start = line.find_first_not_of(" \t\"");
  if (start == kNone || line[start] < '1' || line[start] > '9') return {};
  size_t end = line.find_first_not_of(kDigits, start);
  while (end != kNone && line[end] == ',' && line.find_first_not_of(kDigits, end + 1) == end + 4) end += 4;
  if (end == kNone) return {};
  std::string digits(line.substr(start, end - start));
  std::erase(digits, ',');
  const int64_t count = to_integer(digits).value_or(INT64_MAX);
  if (line.substr(end).starts_with(": ")) return CountedLine{trim(line), count, Doubt::always};
  const size_t after = line[end] == 'x' ? end + 1 : end;
  const bool is_line_number = start > 0 && end == kCatWidth && line[end] == '\t';
  if (is_line_number || line.find_first_of(kSeparators, after) != after) return {};
  const bool is_from_uniq = line[0] == ' ' && end == kUniqWidth;
  return CountedLine{trim(line.substr(std::min(line.find_first_not_of(kSeparators, after), line.size()))),
                     count, is_from_uniq ? Doubt::none : Doubt::unless_adjacent};
}

/// "command # 900 calls" or "command # count: 900".
std::optional<CountedLine> count_in_comment(std::string_view line) {
  const size_t mark = line.find('#');
  if (mark == kNone) return {};
  const std::string key = key_of(line.substr(mark));
  const auto count = to_integer(trim(key, "abcdefghijklmnopqrstuvwxyz"));
  if (!count || *count < 1) return {};
  if (trim(key, kDigits).empty()) return CountedLine{line, *count, Doubt::always};
  if (!is_among(trim(key, kDigits), "calls call count callcount times x")) return {};
  return CountedLine{trim(line.substr(0, mark)), *count};
}

/// "command, 900", with a comma, a semicolon or a tab.
std::optional<CountedLine> count_in_last_cell(std::string_view line) {
  const size_t mark = line.find_last_not_of("0123456789\" ");
  if (mark == kNone || (line[mark] != ',' && line[mark] != ';' && line[mark] != '\t')) return {};
  const std::string_view command = trim(line.substr(0, mark), kSeparators), cell = line.substr(mark + 1);
  const std::string_view last_word = command.substr(command.find_last_of(" \t") + 1);
  const bool may_mark_thousands = line[mark] == ',' && to_integer(last_word) && cell.size() == 3 &&
                                  cell[0] != ' ' && line[mark - 1] != '"';
  const int64_t count = to_integer(trim(cell, kSeparators)).value_or(0);
  if (count < 1 || may_mark_thousands || (last_word.starts_with('-') && line[mark] == '\t')) return {};
  return CountedLine{command, count};
}

}  // namespace

bool CountedLine::counts(std::string_view record) const {
  if (doubt != Doubt::unless_adjacent) return count > 0 && doubt == Doubt::none;
  // A YAML item's dash, and a command's variables, belong to the record.
  return std::ranges::all_of(
      split(rest.substr(0, record.data() - rest.data()), ' '), [](std::string_view word) {
        return word.empty() || word == "-" || (contains(word, "=") && word[0] >= 'A' && word[0] <= 'Z');
      });
}

CountedLine split_count(std::string_view line) {
  const std::string_view bare = trim(line);
  auto counted = count_before(line);
  if (counted && counted->doubt == Doubt::none) return *counted;
  // Only a command's end is free: other records end in fields of their own.
  auto after = count_in_last_cell(bare);
  if (!after) after = count_in_comment(bare);
  if (after && contains(bare, "-bench") && (after->doubt == Doubt::none || !counted)) return *after;
  return counted.value_or(CountedLine{bare});
}

}  // namespace gemmsmith::logs
