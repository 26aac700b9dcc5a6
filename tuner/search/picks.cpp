#include "tuner/search/picks.h"

#include <algorithm>
#include <cmath>

#include "tuner/search/bets.h"
#include "tuner/search/race.h"

namespace gemmsmith::tuner {
namespace {

/// The gain, on a shape of average importance among a thousand, that is worth a millisecond on the device.
constexpr double kPrice = 0.00015;

/// With few shapes, or long calls, a whole search is expected to take longer for each.
double price_of_entrant(const Campaign& campaign, const Shape& shape) {
  const double crowding = static_cast<double>(campaign.shapes.size()) / 1000;
  return kPrice * std::sqrt(std::max(0.05, crowding) * cost_of_entrant(shape) / 1000);
}

}  // namespace

std::set<int> pick_entrants(const Campaign& campaign, const Shape& shape, size_t limit, double thrift) {
  std::set<int> picks;
  for (const Math math : shape.modes) {
    const auto available = [&](int choice) {
      return (campaign.recipe(shape, choice).ordered || shape.results.contains(choice)) &&
             shape.allows(choice, math, campaign.recipes);
    };
    Bets bets;
    bets.add_shape(campaign.forecaster.forecast(shape, available), shape.importance, [&](int choice) {
      return shape.results.contains(choice) || picks.contains(choice) ? std::nullopt : std::optional(choice);
    });
    for (const int choice : bets.pick(limit, thrift * price_of_entrant(campaign, shape)))
      picks.insert(choice);
  }
  return picks;
}

std::optional<int> likeliest(const Campaign& campaign, const Shape& shape, Math math,
                             const Forecaster::Filter& wanted) {
  const std::vector<Forecast> forecasts = campaign.forecaster.expect(
      shape, [&](int choice) { return wanted(choice) && shape.allows(choice, math, campaign.recipes); });
  if (forecasts.empty()) return {};
  return std::ranges::min(forecasts, {}, &Forecast::mean).choice;
}

}  // namespace gemmsmith::tuner
