// Hands shapes out to the cards as they come free.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "tuner/search/campaign.h"

namespace gemmsmith::tuner {

/// A thread that works on one shape after another, on one card. Only one lane thinks at a time, so the
/// campaign needs no locks of its own: it can change under a lane only during `run`.
struct Lane {
  Campaign& campaign;
  int card;
  std::unique_lock<std::mutex>& turn;

  [[nodiscard]] BatchResult run(const Batch& batch) const;
};

struct Phase {
  std::string name;
  double budget_share = 1;   ///< No shape starts once this much of the budget is spent.
  double seconds_after = 0;  ///< A guess at the phases that follow, for the time left.
  bool paced = false;        ///< Sets Campaign::pressure.
};

/// Takes the shapes in order, each on the card where it was timed before. A card that is lost leaves its
/// shapes to the others; CardLost is thrown when none is left.
void for_each_shape(Campaign& campaign, const std::vector<Shape*>& shapes, const Phase& phase,
                    const std::function<void(const Lane&, Shape&)>& work);

/// A first guess at how long it takes to tune these shapes.
double seconds_to_tune(const Campaign& campaign, const std::vector<Shape*>& shapes);

}  // namespace gemmsmith::tuner
