#include "problems/logs/range.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/text.h"
#include "problems/logs/limits.h"
#include "problems/logs/record.h"

namespace gemmsmith::logs {

std::vector<int64_t> expand_range(int64_t first, int64_t last, int64_t step, int64_t growth) {
  if (step <= 0 || growth < 0 || first > last) {
    throw BadRecord(
        fmt::format("a range from {} to {} in steps of {} does not go upward", first, last, step));
  }
  std::vector<int64_t> values;
  for (int64_t value = first; value <= last;) {
    if (std::ssize(values) == kMostCases) throw TooLarge(kTooManyCases);
    values.push_back(value);
    if (__builtin_add_overflow(value, step, &value) || __builtin_add_overflow(step, growth, &step)) break;
  }
  return values;
}

namespace {

/// The one to three numbers of a range.
std::vector<int64_t> numbers_of(std::string_view text, std::string_view field) {
  std::vector<int64_t> numbers;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find("..", start), text.size());
    const auto number = to_integer(trim(text.substr(start, end - start)));
    if (!number || numbers.size() == 3) {
      throw BadRecord(fmt::format("{} is {}, which is not a number or a range such as 512..8192..512",
                                  printable(field), in_quotes(text)));
    }
    numbers.push_back(*number);
    start = end + 2;
  }
  return numbers;
}

}  // namespace

std::vector<int64_t> expand_range(std::string_view text, std::string_view field) {
  const std::vector<int64_t> numbers = numbers_of(text, field);
  return numbers.size() == 1 ? numbers
                             : expand_range(numbers[0], numbers[1], numbers.size() == 3 ? numbers[2] : 1);
}

std::vector<int64_t> expand_tokens(const std::vector<std::string>& lists) {
  constexpr int64_t kEveryCountUpTo = 8, kMostTokens = int64_t{1} << 30U;
  std::set<int64_t> counts;
  for (const std::string& list : lists) {
    for (const auto item : split(list, ',')) {
      const std::vector<int64_t> numbers = numbers_of(item, "--tokens");
      const int64_t first = numbers[0], last = numbers[numbers.size() == 1 ? 0 : 1];
      if (first < 1 || last < first || last > kMostTokens)
        throw BadRecord(fmt::format("--tokens has {}, but counts go upward from 1 to 2^30", in_quotes(item)));
      if (numbers.size() == 3) {
        for (const int64_t count : expand_range(first, last, numbers[2])) counts.insert(count);
        continue;
      }
      counts.insert({first, last});
      for (int64_t rung = 1; rung < last;
           rung += rung < kEveryCountUpTo ? 1 : static_cast<int64_t>(std::bit_floor<uint64_t>(rung)) / 2) {
        if (rung > first) counts.insert(rung);
      }
    }
  }
  return {counts.begin(), counts.end()};
}

}  // namespace gemmsmith::logs
