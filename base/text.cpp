#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <numeric>

namespace gemmsmith {
namespace {

template <class Number>
std::optional<Number> to_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number = 0;
  const char* first = std::to_address(text.begin());
  const auto [end, error] = std::from_chars(first, first + text.size(), number);
  if (error != std::errc() || end != first + text.size()) return std::nullopt;
  return number;
}

/// The bytes of the printable UTF-8 character that starts `text`, or 0.
size_t printable_length(std::string_view text) {
  const auto byte = [text](size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return byte(0) >= 0x20 && byte(0) != 0x7F ? 1 : 0;
  const size_t length = std::countl_one(byte(0));
  if (byte(0) < 0xC2 || byte(0) > 0xF4 || length > text.size()) return 0;
  uint32_t code = byte(0) & (0x7FU >> length);
  for (size_t i = 1; i < length; ++i) {
    if (std::countl_one(byte(i)) != 1) return 0;
    code = code << 6U | (byte(i) & 0x3FU);
  }
  const uint32_t least = length == 2 ? 0xA0 : length == 3 ? 0x800 : 0x10000;
  return code >= least && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? length : 0;
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return result;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    pieces.push_back(trim(text.substr(start, end - start)));
    start = end + 1;
  }
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < pieces.size(); ++i) text.append(i == 0 ? "" : separator).append(pieces[i]);
  return text;
}

std::optional<int64_t> to_integer(std::string_view text) { return to_number<int64_t>(text); }
std::optional<double> to_real(std::string_view text) { return to_number<double>(text); }

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    result += length == 0 ? "?" : text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kMostShown = 60;
  return fmt::format("\"{}{}\"", printable(text.substr(0, kMostShown)),
                     text.size() > kMostShown ? "..." : "");
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::string> closest(std::string_view typed, const std::vector<std::string>& words) {
  const std::string bare = lower(trim(typed, "-"));
  std::optional<std::string> best;
  size_t least = bare.size() < 4 ? 2 : 3;
  for (const std::string& word : words) {
    const std::string candidate = lower(trim(word, "-"));
    const bool begins_it = bare.size() >= 3 && candidate.starts_with(bare) && candidate != bare;
    const size_t distance = begins_it ? 1 : edit_distance(bare, candidate);
    if (distance >= least) continue;
    least = distance;
    best = word;
  }
  return best;
}

std::string csv_cell(std::string_view text) {
  const bool is_formula = trim(text).find_first_of("=+-@") == 0;
  std::string cell = is_formula ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",;\"\t\r\n") == text.npos ? cell : '"' + cell + '"';
}

}  // namespace gemmsmith
