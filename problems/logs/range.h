#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gemmsmith::logs {

/// From `first` up to `last`, with a step that widens by `growth` each time. Throws BadRecord if the step
/// is not positive, and TooLarge if the values are too many.
std::vector<int64_t> expand_range(int64_t first, int64_t last, int64_t step, int64_t growth = 0);

/// The values of "A", "A..B" or "A..B..STEP". Throws BadRecord, naming `field`.
std::vector<int64_t> expand_range(std::string_view text, std::string_view field);

/// The counts of `--tokens`, sorted. "A..B" is a ladder with both ends: every count up to 8, then 12, 16, 24,
/// 32, 48 and so on, so that each count in between has a tuned neighbour close by on either side. Throws
/// BadRecord.
std::vector<int64_t> expand_tokens(const std::vector<std::string>& lists);

}  // namespace gemmsmith::logs
