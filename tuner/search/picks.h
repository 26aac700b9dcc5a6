#pragma once

#include <set>

#include "tuner/search/campaign.h"

namespace gemmsmith::tuner {

/// Up to `limit` untimed choices for each math mode, of recipes already ordered, whose expected gain is worth
/// the time that they take. `thrift` scales the price of time.
std::set<int> pick_entrants(const Campaign& campaign, const Shape& shape, size_t limit, double thrift);

/// The wanted choice with the lowest forecast, if there is any.
std::optional<int> likeliest(const Campaign& campaign, const Shape& shape, Math math,
                             const Forecaster::Filter& wanted);

}  // namespace gemmsmith::tuner
