// Small operations on text, free of locales.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gemmsmith {

std::string_view trim(std::string_view text, std::string_view characters = " \t\r\n");
std::string lower(std::string_view text);
bool contains(std::string_view text, std::string_view part);
/// The trimmed pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// Nothing unless all of `text` is a decimal number that fits.
std::optional<int64_t> to_integer(std::string_view text);
std::optional<double> to_real(std::string_view text);

/// Safe for a terminal: control characters and bytes that are not UTF-8 become '?'.
std::string printable(std::string_view text);
/// Printable, shortened if long, and in double quotes: for showing what was found in a message.
std::string in_quotes(std::string_view text);
/// Such as "1 record" or "3 records".
std::string counted(int64_t count, std::string_view noun);
/// The word that `typed` is most likely a slip for, if any is near.
std::optional<std::string> closest(std::string_view typed, const std::vector<std::string>& words);

/// `text` as one CSV cell. What a spreadsheet would run as a formula gets a leading apostrophe, so this is
/// for text and not for numbers.
std::string csv_cell(std::string_view text);

}  // namespace gemmsmith
