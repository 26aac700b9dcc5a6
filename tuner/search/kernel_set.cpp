// The phases that choose a set of kernels: from forecasts, from measurements, or from both.
#include <algorithm>
#include <cmath>

#include "tuner/search/phases.h"
#include "tuner/search/race.h"

namespace gemmsmith::tuner {
namespace {

/// Timing what a set counts on may change the set; so may confirming its winners.
constexpr int kTimingPasses = 5, kConfirmingPasses = 4;

/// The demands of a cover, and whose each is.
class Market {
 public:
  explicit Market(const Campaign& campaign) : campaign_(campaign) {}

  /// Keeps each kernel's fastest offer, but the present winner's even if another setting is a little faster.
  void add(size_t index, Math math, std::vector<Offer> offers) {
    if (offers.empty()) return;
    const Shape& shape = campaign_.shapes[index];
    const auto& served = shape.served[math];
    const int holder = served && served->fresh ? served->choice : -1;
    std::ranges::stable_sort(offers, {}, [&](const Offer& offer) {
      return offer.choice == holder ? offer.time_us * (1 - kWorkloadTolerance) : offer.time_us;
    });
    std::set<int> seen;
    std::erase_if(offers, [&seen](const Offer& offer) { return !seen.insert(offer.kernel).second; });
    std::ranges::stable_sort(offers, {}, &Offer::time_us);

    Demand demand{std::move(offers)};
    const auto held = std::ranges::find(demand.offers, holder, &Offer::choice);
    if (held != demand.offers.end()) {
      demand.held = static_cast<int>(held - demand.offers.begin());
      // A workload that is not in view must not pay for this one's small set.
      if (shape.shared && campaign_.goals.max_kernels == 0)
        demand.offers.erase(held + 1, demand.offers.end());
    }
    // Each math mode counts as a workload of its own.
    for (const auto& [workload, calls] : shape.calls)
      demand.calls[2 * workload + static_cast<int>(math)] = calls;
    demands.push_back(std::move(demand));
    owners.emplace_back(index, math);
  }

  [[nodiscard]] Cover cover_from(const std::set<int>& kernels) const {
    return cover(demands, kernels, campaign_.goals.max_kernels);
  }

  std::vector<Demand> demands;
  std::vector<std::pair<size_t, Math>> owners;

 private:
  const Campaign& campaign_;
};

using RecipeFilter = std::function<bool(const Recipe&)>;

std::vector<Offer> forecast_offers(const Campaign& campaign, const Shape& shape, Math math,
                                   const RecipeFilter& wanted) {
  const auto usable = [&](int choice) {
    const Recipe& recipe = campaign.recipe(shape, choice);
    return wanted(recipe) && !recipe.suspect && shape.allows(choice, math, campaign.recipes);
  };
  std::vector<Offer> offers;
  for (const Forecast& forecast : campaign.forecaster.expect(shape, usable)) {
    offers.push_back(
        {campaign.recipe(shape, forecast.choice).kernel, forecast.choice, std::exp(forecast.mean)});
  }
  return offers;
}

/// Of the shapes with a measured winner. Kernels in `hopefuls` also offer where they are untimed, at their
/// forecast and `doubt` more, but never below the best that was timed.
Market measured_market(const Campaign& campaign, const std::set<int>& hopefuls = {}, double doubt = 0) {
  const auto hopeful = [&](const Recipe& recipe) {
    return recipe.proven && hopefuls.contains(recipe.kernel);
  };
  Market market(campaign);
  for (size_t index = 0; index < campaign.shapes.size(); ++index) {
    const Shape& shape = campaign.shapes[index];
    for (const Math math : shape.modes) {
      if (shape.impossible || !shape.served[math] || !shape.served[math]->fresh) continue;
      std::vector<Offer> offers;
      for (const int choice : shape.standings(math, campaign.recipes)) {
        offers.push_back({campaign.recipe(shape, choice).kernel, choice, shape.time_us(choice)});
      }
      if (!offers.empty() && !hopefuls.empty()) {
        const double best_us = offers.front().time_us;
        for (Offer& offer : forecast_offers(campaign, shape, math, hopeful)) {
          offer.time_us = std::max(offer.time_us, best_us) * (1 + doubt);
          if (!shape.results.contains(offer.choice)) offers.push_back(offer);
        }
      }
      market.add(index, math, std::move(offers));
    }
  }
  return market;
}

std::set<int> kernels_serving(const Campaign& campaign) {
  std::set<int> kernels;
  for (const Shape& shape : campaign.shapes) {
    for (const auto& served : shape.served.values) {
      if (served && served->fresh) kernels.insert(campaign.recipe(shape, served->choice).kernel);
    }
  }
  return kernels;
}

using Nominees = ByMath<std::optional<int>>;

/// Calls `work` for each shape that the cover assigns a choice for which `needs_work`. Returns whether any
/// does.
bool revisit(Campaign& campaign, const Market& market, const Cover& chosen, const std::string& phase,
             const std::function<bool(const Shape&, Math, int choice)>& needs_work,
             const std::function<void(const Lane&, Shape&, const Nominees&)>& work) {
  std::map<Shape*, Nominees> nominees;
  for (size_t i = 0; i < market.owners.size(); ++i) {
    const auto [index, math] = market.owners[i];
    Shape& shape = campaign.shapes[index];
    if (needs_work(shape, math, chosen.assigned[i].choice))
      nominees[&shape][math] = chosen.assigned[i].choice;
  }
  std::vector<Shape*> shapes;
  shapes.reserve(nominees.size());
  for (const auto& [shape, choices] : nominees) shapes.push_back(shape);
  for_each_shape(campaign, shapes, {phase},
                 [&](const Lane& lane, Shape& shape) { work(lane, shape, nominees.at(&shape)); });
  return !shapes.empty();
}

/// Unmeasured pairs would keep kernels in the set that others could replace. Returns the set.
std::set<int> time_stand_ins(Campaign& campaign) {
  const std::set<int> serving = kernels_serving(campaign);
  std::set<int> kernels = serving;
  for (int pass = 1; pass <= kTimingPasses && campaign.goals.budget.left() > 0; ++pass) {
    const Market market = measured_market(campaign, serving, 0.003 * pass);
    const Cover chosen = market.cover_from(kernels);
    kernels = chosen.kernels;
    const auto untimed = [](const Shape& shape, Math, int choice) { return !shape.results.contains(choice); };
    const auto time = [](const Lane& lane, Shape& shape, const Nominees& nominees) {
      std::set<int> entrants;
      for (const auto& choice : nominees.values) {
        if (choice) entrants.insert(*choice);
      }
      race(lane, shape, entrants);
    };
    if (!revisit(campaign, market, chosen, "choosing the kernel set", untimed, time)) break;
  }
  return kernels;
}

void replace_winner(const Lane& lane, Shape& shape, const Nominees& nominees) {
  auto confirmed = confirm(lane, shape, nominees);
  for (const Math math : shape.modes) {
    if (confirmed[math]) confirmed[math]->evidence.search = shape.served[math]->evidence.search;
  }
  serve(lane.campaign, shape, confirmed);
}

/// Each shape takes its offers from the first of the filters that leaves it any.
Market predicted_market(const Campaign& campaign, const std::vector<RecipeFilter>& filters,
                        bool with_measured) {
  Market market(campaign);
  for (size_t index = 0; index < campaign.shapes.size(); ++index) {
    const Shape& shape = campaign.shapes[index];
    for (const Math math : shape.modes) {
      if (!with_measured && shape.served[math] && shape.served[math]->measured) continue;
      std::vector<Offer> offers;
      for (const RecipeFilter& wanted : filters) {
        if (offers.empty()) offers = forecast_offers(campaign, shape, math, wanted);
      }
      market.add(index, math, std::move(offers));
    }
  }
  return market;
}

/// Compiles what the cover assigns. Returns whether all of it is fit to serve.
bool build_assigned(Campaign& campaign, const Market& market, const Cover& chosen) {
  std::map<int, size_t> first_user;
  for (size_t i = 0; i < market.owners.size(); ++i) {
    const int recipe = campaign.shapes[market.owners[i].first].choices[chosen.assigned[i].choice].recipe;
    if (first_user.try_emplace(recipe, market.owners[i].first).second) campaign.recipes.order(recipe);
  }
  Findings failures;
  for (int done = 0; const auto& [recipe, index] : first_user) {
    campaign.lab.show({"compiling", done++, static_cast<int>(first_user.size())});
    const Problem& problem = campaign.shapes[index].problem;
    const Trial trial = campaign.lab.build(campaign.recipes[recipe].solution);
    campaign.recipes.learn(recipe, problem, trial);
    if (trial.failure)
      failures.measurements.push_back(failure_row(campaign.lab, problem, trial.solution, *trial.failure));
  }
  const bool fit = failures.measurements.empty();
  campaign.lab.record(std::move(failures));
  return fit;
}

}  // namespace

void favour_kernels(Campaign& campaign) {
  const Market market = predicted_market(campaign, {&Recipe::ordered}, true);
  campaign.favoured = market.cover_from(campaign.favoured).kernels;
}

void shrink_kernel_set(Campaign& campaign) {
  std::set<int> kernels = kernels_serving(campaign);
  const size_t limit = campaign.goals.max_kernels;
  // With nothing new, the set that an earlier run chose stands.
  if (campaign.trials > 0 || (limit != 0 && kernels.size() > limit)) kernels = time_stand_ins(campaign);
  for (int pass = 0; pass < kConfirmingPasses && campaign.goals.budget.left() > 0; ++pass) {
    const Market market = measured_market(campaign);
    const Cover chosen = market.cover_from(kernels);
    kernels = chosen.kernels;
    const auto changes = [](const Shape& shape, Math math, int choice) {
      return shape.served[math]->choice != choice;
    };
    if (!revisit(campaign, market, chosen, "confirming the kernel set", changes, replace_winner)) break;
  }
}

void predict_winners(Campaign& campaign, bool compile) {
  std::set<int> kernels = compile ? campaign.favoured : kernels_serving(campaign);
  const auto wanted = [&](const Recipe& recipe) {
    return compile || (recipe.proven && kernels.contains(recipe.kernel));
  };
  const auto spare = [&](const Recipe& recipe) { return recipe.proven && campaign.goals.max_kernels == 0; };
  for (;;) {
    const Market market = predicted_market(campaign, {wanted, spare}, false);
    const Cover chosen = market.cover_from(kernels);
    if (compile) kernels = chosen.kernels;
    if (!build_assigned(campaign, market, chosen)) continue;

    Findings findings;
    for (size_t i = 0; i < market.owners.size(); ++i) {
      const auto [index, math] = market.owners[i];
      Shape& shape = campaign.shapes[index];
      const Offer& offer = chosen.assigned[i];
      const Evidence evidence{
          .time_us = offer.time_us, .date = current_date(), .versions = campaign.lab.facilities().versions};
      shape.served[math] = {offer.choice, evidence};
      findings.winners.push_back(
          {shape.problem, math, campaign.solution(shape, offer.choice), false, evidence});
    }
    return campaign.lab.record(std::move(findings));
  }
}

Loss loss_of_winners(const Campaign& campaign) {
  const Market market = measured_market(campaign);
  std::vector<double> times_us;
  for (size_t i = 0; i < market.owners.size(); ++i) {
    const Shape& shape = campaign.shapes[market.owners[i].first];
    const int winner = shape.served[market.owners[i].second]->choice;
    times_us.push_back(shape.results.contains(winner) ? shape.time_us(winner)
                                                      : market.demands[i].offers.front().time_us);
  }
  return loss_of(market.demands, times_us);
}

}  // namespace gemmsmith::tuner
