// Which few things to try, when only the best of them will count.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "tuner/search/forecaster.h"

namespace gemmsmith::tuner {

/// Each draw of each shape is one way that the world may be. A bet gains where it beats all that is in hand,
/// so a second bet much like the first gains little, and the picks come out diverse.
class Bets {
 public:
  /// Names the bet that a choice comes with, or nothing if the choice is in hand already.
  using BetOf = std::function<std::optional<int>(int choice)>;

  void add_shape(const std::vector<Forecast>& forecasts, double weight, const BetOf& bet_of);
  /// Greedily, while the weighted gain in log time that is expected of one more exceeds `price`.
  std::vector<int> pick(size_t limit, double price);

 private:
  struct World {
    float best, weight;
  };
  struct Payoff {
    int world;
    float time;
  };

  [[nodiscard]] double gain_of(int bet) const;

  std::vector<World> worlds_;
  std::map<int, std::vector<Payoff>> payoffs_;  ///< By bet.
};

}  // namespace gemmsmith::tuner
