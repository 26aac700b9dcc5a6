// The search of one shape: a few races, then a nominee for each math mode, which must be confirmed.
#include <algorithm>

#include "tuner/search/phases.h"
#include "tuner/search/picks.h"
#include "tuner/search/race.h"

namespace gemmsmith::tuner {
namespace {

/// The rest is kept for the kernel set.
constexpr double kBudgetShare = 0.92;
constexpr int kRaces = 3;
constexpr size_t kEntrants = 5, kExhaustiveEntrants = 16;
/// How many candidates may fail, one after another, before a shape is left to the fallback.
constexpr int kAttempts = 12;

bool has_time(const Campaign& campaign) { return campaign.goals.budget.left(kBudgetShare) > 0; }

/// Beside the bets: the present winner, and a member of the likely kernel set.
void add_regulars(const Campaign& campaign, const Shape& shape, std::set<int>& entrants) {
  const auto favoured = [&](int choice) {
    const Recipe& recipe = campaign.recipe(shape, choice);
    return !campaign.hurried() && recipe.ordered && campaign.favoured.contains(recipe.kernel);
  };
  for (const Math math : shape.modes) {
    const auto holder = shape.served[math] ? std::optional(shape.served[math]->choice) : std::nullopt;
    for (const auto& choice : {holder, likeliest(campaign, shape, math, favoured)}) {
      if (choice && !shape.results.contains(*choice) && shape.allows(*choice, math, campaign.recipes)) {
        entrants.insert(*choice);
      }
    }
  }
}

void try_promising(const Lane& lane, Shape& shape) {
  const Campaign& campaign = lane.campaign;
  const double thrift = campaign.hurried() ? 20 * campaign.pressure * campaign.pressure : 1;
  for (int round = 0; round < kRaces && has_time(campaign); ++round) {
    std::set<int> entrants = pick_entrants(campaign, shape, kEntrants, thrift);
    if (round == 0) add_regulars(campaign, shape, entrants);
    // A lone entrant need not race: it is timed when it is confirmed.
    if (entrants.size() < (shape.results.empty() ? 2U : 1U)) return;
    race(lane, shape, entrants);
  }
}

/// Every recipe goes once before any goes again with other settings, so a short budget still sees them all.
void try_everything(const Lane& lane, Shape& shape) {
  Campaign& campaign = lane.campaign;
  std::vector<std::pair<int, int>> queue;
  std::map<int, int> turns;
  for (int choice = 0; choice < std::ssize(shape.choices); ++choice) {
    const auto result = shape.results.find(choice);
    if (result == shape.results.end() || !result->second.checked) {
      queue.emplace_back(turns[shape.choices[choice].recipe]++, choice);
    }
  }
  std::ranges::sort(queue);
  for (const auto& [turn, choice] : queue) campaign.recipes.order(shape.choices[choice].recipe);

  for (auto next = queue.begin(); next != queue.end() && has_time(campaign) && !shape.impossible;) {
    std::set<int> entrants;
    const int turn = next->first;
    for (; next != queue.end() && next->first == turn && entrants.size() < kExhaustiveEntrants; ++next) {
      if (shape.allows(next->second, shape.modes.back(), campaign.recipes)) entrants.insert(next->second);
    }
    race(lane, shape, entrants);
  }
}

/// The fastest choice of one of `kernels`, unless it loses so much that the shape is worth a kernel of its
/// own.
std::optional<int> near_enough(const Campaign& campaign, const Shape& shape,
                               const std::vector<int>& standings, const std::set<int>& kernels) {
  constexpr double kKernelWorth = kWorkloadTolerance / 100;  // Of all the time.
  const double share = shape.importance / static_cast<double>(campaign.shapes.size());
  const double slack = std::clamp(kKernelWorth / share, kWorkloadTolerance, 0.85 * kShapeTolerance);
  for (const int choice : standings) {
    if (shape.time_us(choice) > (1 + slack) * shape.time_us(standings.front())) break;
    if (kernels.contains(campaign.recipe(shape, choice).kernel)) return choice;
  }
  return {};
}

/// The fastest choice, or a favoured one that is close; but `holder` stays unless that beats it beyond noise.
/// With nothing timed, the likeliest.
std::optional<int> nominate(const Campaign& campaign, const Shape& shape, Math math,
                            std::optional<int> holder) {
  const std::vector<int> standings = shape.standings(math, campaign.recipes);
  if (standings.empty()) {
    const auto in_hand =
        likeliest(campaign, shape, math, [&](int choice) { return campaign.recipe(shape, choice).ordered; });
    return in_hand ? in_hand : likeliest(campaign, shape, math, [](int) { return true; });
  }
  const int nominee =
      near_enough(campaign, shape, standings, campaign.favoured)
          .value_or(near_enough(campaign, shape, standings, campaign.serving).value_or(standings.front()));
  const bool holds = holder && std::ranges::count(standings, *holder) != 0 && !shape.beats(nominee, *holder);
  return holds ? holder : nominee;
}

/// A nominee that fails, or that loses its confirming run, makes way for the next.
ByMath<std::optional<Served>> elect(const Lane& lane, Shape& shape) {
  constexpr int kUpsets = 2;
  ByMath<std::optional<Served>> confirmed;
  for (int attempt = 0; attempt < kAttempts && !shape.impossible; ++attempt) {
    ByMath<std::optional<int>> nominees;
    for (const Math math : shape.modes) {
      const auto& holder = confirmed[math] ? confirmed[math] : shape.served[math];
      if (confirmed[math] && attempt > kUpsets) continue;
      const auto defends = holder && holder->measured ? std::optional(holder->choice) : std::nullopt;
      nominees[math] = nominate(lane.campaign, shape, math, defends);
      if (confirmed[math] && nominees[math] == defends) nominees[math].reset();
    }
    if (!nominees[Math::ieee] && !nominees[Math::split]) break;
    const auto outcome = confirm(lane, shape, nominees);
    for (const Math math : shape.modes) {
      if (outcome[math]) confirmed[math] = outcome[math];
      // As a rival, it may have failed since.
      if (confirmed[math] && !shape.results.contains(confirmed[math]->choice)) confirmed[math].reset();
    }
  }
  return confirmed;
}

/// A forecast cannot see every cliff. Where the vendor is well ahead, it is ignored for one race of the
/// likeliest kernels not yet tried. Returns whether there was one.
bool look_again(const Lane& lane, Shape& shape, const ByMath<std::optional<Served>>& confirmed) {
  constexpr double kSuspectLoss = 1.15;
  constexpr size_t kSecondEntrants = 8;
  const Campaign& campaign = lane.campaign;
  std::set<int> tried, entrants;
  for (const auto& [choice, result] : shape.results) tried.insert(campaign.recipe(shape, choice).kernel);
  const auto untried = [&](int choice) {
    const Recipe& recipe = campaign.recipe(shape, choice);
    return recipe.ordered && !tried.contains(recipe.kernel);
  };
  for (const Math math : shape.modes) {
    if (!confirmed[math]) continue;
    const Evidence& evidence = confirmed[math]->evidence;
    if (!evidence.vendor_us || evidence.time_us < kSuspectLoss * *evidence.vendor_us) continue;
    while (entrants.size() < kSecondEntrants) {
      const std::optional<int> choice = likeliest(campaign, shape, math, untried);
      if (!choice) break;
      entrants.insert(*choice);
      tried.insert(campaign.recipe(shape, *choice).kernel);
    }
  }
  if (entrants.empty()) return false;
  try {
    race(lane, shape, entrants);
  } catch (const OutOfTime&) {
    return false;
  }
  return true;
}

void find_winner(const Lane& lane, Shape& shape) {
  Campaign& campaign = lane.campaign;
  const size_t results_before = shape.results.size();
  bool thorough = campaign.goals.exhaustive || !campaign.hurried();
  try {
    campaign.goals.exhaustive ? try_everything(lane, shape) : try_promising(lane, shape);
  } catch (const OutOfTime&) {
    thorough = false;
  }
  if (shape.settled() && shape.results.size() == results_before) return;

  thorough = thorough && has_time(campaign);
  auto confirmed = elect(lane, shape);
  if (thorough && look_again(lane, shape, confirmed)) {
    serve(campaign, shape, confirmed);
    confirmed = elect(lane, shape);
  }
  for (const Math math : shape.modes) {
    if (confirmed[math] && thorough) confirmed[math]->evidence.search = shape.fingerprint[math];
  }
  serve(campaign, shape, confirmed);
}

}  // namespace

void find_winners(Campaign& campaign, const std::vector<Shape*>& shapes) {
  for_each_shape(campaign, shapes, {.name = "tuning", .budget_share = kBudgetShare, .paced = true},
                 find_winner);
}

}  // namespace gemmsmith::tuner
