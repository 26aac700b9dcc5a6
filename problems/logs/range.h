#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gemmsmith::logs {

/// From `first` up to `last`, with a step that widens by `growth` each time. Throws BadRecord if the step
/// is not positive, and TooLarge if the values are too many.
std::vector<int64_t> expand_range(int64_t first, int64_t last, int64_t step, int64_t growth = 0);

/// The values of "A", "A..B" or "A..B..STEP". Throws BadRecord, naming `field`.
std::vector<int64_t> expand_range(std::string_view text, std::string_view field);

}  // namespace gemmsmith::logs
