// Timing choices against each other, and making winners of them.
#pragma once

#include <set>

#include "tuner/search/lanes.h"

namespace gemmsmith::tuner {

/// A first look at some choices, beside the shape's leaders. Their results join the shape's, and are stored.
/// A recipe that has never been right is checked first; in an exhaustive search, every choice is.
void race(const Lane& lane, Shape& shape, const std::set<int>& choices);

/// Checks the nominee of each math mode, and times them afresh beside the vendor library and their closest
/// rivals. Returns the evidence for those that passed.
ByMath<std::optional<Served>> confirm(const Lane& lane, Shape& shape,
                                      const ByMath<std::optional<int>>& nominees);

/// Stores confirmed nominees as the shape's winners.
void serve(Campaign& campaign, Shape& shape, const ByMath<std::optional<Served>>& confirmed);

/// About what one more entrant adds to a race, in microseconds.
double cost_of_entrant(const Shape& shape);

}  // namespace gemmsmith::tuner
