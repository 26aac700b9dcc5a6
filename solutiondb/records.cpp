#include "solutiondb/records.h"

#include <fmt/chrono.h>

#include <ctime>

namespace gemmsmith {

std::string current_date() { return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))); }

}  // namespace gemmsmith
