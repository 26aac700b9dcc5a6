#include "tuner/search/bets.h"

#include <algorithm>
#include <limits>
#include <queue>

namespace gemmsmith::tuner {
namespace {

/// Having nothing counts as this much slower, in log time, than the best that there is.
constexpr float kEmptyHanded = 0.4F;

}  // namespace

void Bets::add_shape(const std::vector<Forecast>& forecasts, double weight, const BetOf& bet_of) {
  Draws in_hand;
  in_hand.fill(std::numeric_limits<float>::infinity());
  std::map<int, Draws> by_bet;
  for (const Forecast& forecast : forecasts) {
    const std::optional<int> bet = bet_of(forecast.choice);
    Draws& best = bet ? by_bet.try_emplace(*bet, forecast.draws).first->second : in_hand;
    for (int draw = 0; draw < kDraws; ++draw) {
      best[draw] = std::min(best[draw], forecast.draws[draw]);
      in_hand[draw] = std::min(in_hand[draw], forecast.draws[draw] + kEmptyHanded);
    }
  }
  const int first_world = static_cast<int>(worlds_.size());
  for (const float best : in_hand) worlds_.push_back({best, static_cast<float>(weight / kDraws)});
  for (const auto& [bet, draws] : by_bet) {
    for (int draw = 0; draw < kDraws; ++draw) {
      if (draws[draw] < in_hand[draw]) payoffs_[bet].push_back({first_world + draw, draws[draw]});
    }
  }
}

double Bets::gain_of(int bet) const {
  double gain = 0;
  for (const auto& [world, time] : payoffs_.at(bet)) {
    gain += worlds_[world].weight * std::max(0.0F, worlds_[world].best - time);
  }
  return gain;
}

std::vector<int> Bets::pick(size_t limit, double price) {
  // Gains only shrink, so one that is out of date need be worked out again only when it comes to the top.
  std::priority_queue<std::pair<double, int>> queue;
  for (const auto& [bet, payoffs] : payoffs_) queue.emplace(gain_of(bet), bet);
  std::vector<int> picks;
  while (picks.size() < limit && !queue.empty() && queue.top().first > price) {
    const auto [former_gain, bet] = queue.top();
    queue.pop();
    if (const double gain = gain_of(bet); gain < former_gain) {
      queue.emplace(gain, bet);
      continue;
    }
    picks.push_back(bet);
    for (const auto& [world, time] : payoffs_.at(bet))
      worlds_[world].best = std::min(worlds_[world].best, time);
  }
  return picks;
}

}  // namespace gemmsmith::tuner
