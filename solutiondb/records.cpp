#include "solutiondb/records.h"

#include <array>
#include <ctime>

namespace gemmsmith {

std::string current_date() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  gmtime_r(&now, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace gemmsmith
