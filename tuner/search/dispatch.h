// Hands shapes out to the cards as they come free.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "tuner/search/search.h"

namespace gemmsmith::tuner {

/// Works on one shape after another, on one card. All such threads share one lock, which each releases only
/// during `run`: the search needs no locks of its own, and changes under a thread only there.
struct SearchThread {
  Search& search;
  int card;
  std::unique_lock<std::mutex>& lock;

  [[nodiscard]] BatchResult run(const Batch& batch) const;
};

struct Phase {
  std::string name;
  double budget_share = 1;   ///< No shape starts once this much of the budget is spent.
  double seconds_after = 0;  ///< A guess at the phases that follow, for the time left.
  bool paced = false;        ///< Sets Search::pressure and Shape::too_long.
};

using ShapeWork = std::function<void(const SearchThread&, Shape&)>;

/// Takes the shapes in order, each on the card where it was timed before. Returns whether the budget reached
/// them all. A card that is lost leaves its shapes to the others; CardLost is thrown when none is left.
bool for_each_shape(Search& search, const std::vector<Shape*>& shapes, const Phase& phase,
                    const ShapeWork& work);

/// First guesses at how long it takes to tune one shape on its card, and these shapes on all cards.
double seconds_for(const Shape& shape);
double seconds_to_tune(const Search& search, const std::vector<Shape*>& shapes);

}  // namespace gemmsmith::tuner
