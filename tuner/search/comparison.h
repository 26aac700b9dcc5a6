// Timing candidates side by side, and storing the winners.
#pragma once

#include <set>

#include "tuner/search/dispatch.h"

namespace gemmsmith::tuner {

/// For each math mode: the candidate that is meant to win, and then its evidence once it is confirmed.
using Finalists = ByMath<std::optional<int>>;
using Confirmed = ByMath<std::optional<Incumbent>>;

/// Times candidates briefly, beside the shape's fastest so far, and stores the results. A recipe that has
/// never passed a check is checked first; in an exhaustive search, every candidate is.
void screen(const SearchThread& thread, Shape& shape, const std::set<int>& candidates);
/// About what one more candidate adds to that.
double screening_cost_us(const Shape& shape);

/// Checks the finalists, and times them afresh beside the vendor library, its pick and their closest rivals.
/// Those that fail are left out of the result.
Confirmed confirm(const SearchThread& thread, Shape& shape, const Finalists& finalists);
void store_winners(Search& search, Shape& shape, const Confirmed& confirmed);
/// Both, for a shape that has winners already.
void replace_winners(const SearchThread& thread, Shape& shape, const Finalists& finalists);
/// As `confirm`, for a candidate that is not meant to win. Nothing if it fails.
std::optional<Incumbent> confirm_alone(const SearchThread& thread, Shape& shape, int candidate);

}  // namespace gemmsmith::tuner
