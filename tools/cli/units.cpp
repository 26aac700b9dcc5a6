#include "tools/cli/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace gemmsmith::cli {
namespace {

/// Three digits, under the first prefix that keeps them below `base`.
std::string scaled(double amount, double base, const std::vector<const char*>& prefixes,
                   std::string_view unit) {
  size_t prefix = 0;
  for (; amount >= base - 0.5 && prefix + 1 < prefixes.size(); ++prefix) amount /= base;
  const bool is_count = prefix == 0 && amount == std::floor(amount);
  const int decimals = is_count || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}{}", amount, decimals, prefixes[prefix], unit);
}

}  // namespace

std::string human_duration(double seconds) {
  if (seconds == 0) return "0 s";
  if (seconds < 59.95) return scaled(seconds * 1e9, 1000, {"n", "u", "m", ""}, "s");
  const long long whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string human_time(double microseconds, bool measured) {
  return (measured ? "" : "~") + human_duration(microseconds * 1e-6);
}

std::string human_bytes(double bytes) { return scaled(bytes, 1024, {"", "Ki", "Mi", "Gi", "Ti"}, "B"); }

std::string human_amount(double amount, std::string_view unit) {
  return scaled(amount, 1000, {"", "k", "M", "G", "T", "P", "E"}, unit);
}

double parse_duration(std::string_view text, std::string_view flag) {
  static const std::map<std::string_view, double> kSeconds = {{"", 1},   {"ms", 1e-3}, {"s", 1},
                                                              {"m", 60}, {"min", 60},  {"h", 3600}};
  double seconds = 0;
  std::string_view rest = text;
  do {
    const size_t unit_start = std::min(rest.find_first_not_of("0123456789."), rest.size());
    const size_t unit_end = std::min(rest.find_first_of("0123456789.", unit_start), rest.size());
    const auto amount = to_real(rest.substr(0, unit_start));
    const auto unit = kSeconds.find(trim(rest.substr(unit_start, unit_end - unit_start)));
    if (!amount || unit == kSeconds.end()) {
      throw InputError(
          fmt::format("{} is {}, which is not a duration such as 90s, 5m or 1h30m", flag, in_quotes(text)));
    }
    seconds += *amount * unit->second;
    rest.remove_prefix(unit_end);
  } while (!rest.empty());
  return seconds;
}

}  // namespace gemmsmith::cli
