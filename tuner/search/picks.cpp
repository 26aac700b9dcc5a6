// The phase that times the vendor's own algorithms.
#include <algorithm>
#include <array>
#include <functional>

#include "runtime/selection/neighbours.h"
#include "tuner/search/comparison.h"
#include "tuner/search/phases.h"

namespace gemmsmith::tuner {
namespace {

const Phase kPicking{.name = "trying the vendor's algorithms", .budget_share = 0.94};
/// Rationed shapes spend this share of what their own candidates cost, and at least this much of a device's
/// time.
constexpr double kShareOfSearch = 0.06, kLeastAllowanceUs = 2e6;
/// The shapes are ranked afresh this often, by what their neighbours have gained meanwhile.
constexpr int kRounds = 4;
/// What confirming a winner costs, and what checking a pick and timing it beside the winner does, counted in
/// screened candidates.
constexpr int kCostOfWinner = 4, kCostOfPick = 10;
constexpr size_t kNeighbours = 4;
constexpr double kNeighbourDistance = 3;

bool can_pick(const Shape& shape) {
  return shape.problem.op == Op::gemm && !shape.unusable && shape.up_to_date(Math::ieee) &&
         shape.incumbent[Math::ieee]->evidence.vendor_us;
}

/// The default's time over that of the shape's pick, as last timed side by side.
double speedup_of_pick(const Shape& shape) {
  const Evidence& evidence = shape.incumbent[Math::ieee]->evidence;
  return evidence.pick && evidence.vendor_us ? *evidence.vendor_us / evidence.pick->time_us : 1;
}

/// One trial of AMD's thousands serves a whole neighbourhood, and must not use up the others' allowance.
double cost_us(const Shape& shape, int algorithms) {
  constexpr int kMostCharged = 32;
  return algorithms == 0 ? 0 : (std::min(algorithms, kMostCharged) + kCostOfPick) * screening_cost_us(shape);
}

void pick_for(const SearchThread& thread, Shape& shape, AlgorithmQuery query) {
  constexpr double kLongCallUs = 1e4;
  query.expected_us = shape.incumbent[Math::ieee]->evidence.vendor_us.value_or(0);
  query.effort = {.samples = query.expected_us > kLongCallUs ? 1
                             : query.all                     ? 3
                                                             : 2,
                  .sample_us = query.all ? 200.0 : 80.0};
  const Budget& budget = thread.search.goals.budget;
  if (budget.limited()) query.seconds = budget.left(kPicking.budget_share);
  const AlgorithmResult result = thread.run({.problem = shape.problem, .algorithms = query}).algorithms;
  for (const std::string& failure : result.failures)
    thread.search.algorithm_failures.push_back(describe(shape.problem) + ": " + failure);
  if (result.is_cut_short && shape.pick) return;  // That one beat more rivals.
  shape.algorithms =
      result.is_cut_short ? std::nullopt : std::optional(result.timed);  // A later run tries again.
  shape.pick = result.fastest;

  Finalists winners;
  Confirmed before;
  for (const Math math : shape.modes) {
    if (!shape.up_to_date(math)) continue;
    winners[math] = shape.incumbent[math]->candidate;
    before[math] = shape.incumbent[math];
    before[math]->evidence.algorithms = shape.algorithms;
  }
  // Its winning time was partly luck, and compares with no time of ours.
  if (shape.pick) replace_winners(thread, shape, winners);
  if (shape.pick && shape.incumbent[Math::ieee]->evidence.pick) return;
  shape.pick.reset();
  store_winners(thread.search, shape, before);
}

/// Spends an allowance of device time on a long list.
class Rationing {
 public:
  /// `examples` have tried every algorithm, at no charge.
  Rationing(const std::vector<Shape*>& shapes, const std::vector<Shape*>& examples) {
    for (const Shape* example : examples) {
      if (example->algorithms) learn_from(*example);
    }
    for (Shape* shape : shapes) {
      allowance_us_ += kShareOfSearch * static_cast<double>(shape->results.size() + kCostOfWinner) *
                       screening_cost_us(*shape);
      if (shape->algorithms) note_tried(*shape);
    }
    allowance_us_ = std::max(allowance_us_, kLeastAllowanceUs);
  }

  /// Tries the most promising shapes, until `share` of the allowance is spent.
  void spend(Search& search, const std::vector<Shape*>& shapes, double share) {
    const double limit_us = share * allowance_us_;
    std::vector<std::pair<double, Shape*>> ranked;
    for (Shape* shape : shapes) {
      if (!shape->algorithms) ranked.emplace_back(promise_of(*shape), shape);
    }
    std::ranges::stable_sort(ranked, std::greater(), &std::pair<double, Shape*>::first);
    std::vector<Shape*> chosen;
    for (double planned_us = spent_us_; const auto& [promise, shape] : ranked) {
      planned_us += cost_us(*shape, kLikeliestAlgorithms);
      if (planned_us > limit_us) break;
      chosen.push_back(shape);
    }
    for_each_shape(search, chosen, kPicking, [&](const SearchThread& thread, Shape& shape) {
      if (spent_us_ >= limit_us) return;
      pick_for(thread, shape, query_for(shape));
      note_tried(shape);
    });
  }

 private:
  void note_tried(const Shape& shape) {
    spent_us_ += cost_us(shape, shape.algorithms.value_or(0));
    learn_from(shape);
  }

  void learn_from(const Shape& shape) {
    index_.add({{Position(shape.problem), tried_.size()}});
    tried_.push_back(&shape);
  }

  [[nodiscard]] std::vector<Neighbour> neighbours_of(const Shape& shape) const {
    return index_.nearest(Position(shape.problem), kNeighbours, kNeighbourDistance);
  }

  /// The first shape of a neighbourhood tries every algorithm, and the others learn from it.
  [[nodiscard]] AlgorithmQuery query_for(const Shape& shape) const {
    const std::vector<Neighbour> neighbours = neighbours_of(shape);
    AlgorithmQuery query{.all = neighbours.empty()};
    for (const Neighbour& neighbour : neighbours) {
      if (const auto& pick = tried_[neighbour.id]->pick) query.suggested.push_back(pick->algorithm);
    }
    return query;
  }

  /// The application's time that a pick is expected to save, for each microsecond of trying. A pick saves
  /// only what it gains over both the default and our winner.
  [[nodiscard]] double promise_of(const Shape& shape) const {
    constexpr std::array kUnseenSpeedups{1.0, 1.02, 1.05, 1.1, 1.5};  // Together they count as one neighbour.
    const Evidence& evidence = shape.incumbent[Math::ieee]->evidence;
    const double default_us = evidence.vendor_us.value_or(0),
                 present_us = std::min(default_us, evidence.time_us);
    const auto saved_us = [&](double speedup) { return std::max(0.0, present_us - default_us / speedup); };
    double sum_us = 0;
    for (const double speedup : kUnseenSpeedups) sum_us += saved_us(speedup) / kUnseenSpeedups.size();
    const std::vector<Neighbour> neighbours = neighbours_of(shape);
    for (const Neighbour& neighbour : neighbours) sum_us += saved_us(speedup_of_pick(*tried_[neighbour.id]));
    return shape.total_calls() * sum_us / static_cast<double>(1 + neighbours.size()) /
           screening_cost_us(shape);
  }

  double allowance_us_ = 0, spent_us_ = 0;  ///< Earlier runs' spending counts, so that a repeat adds nothing.
  std::vector<const Shape*> tried_;
  NeighbourIndex index_;  ///< Of `tried_`.
};

}  // namespace

void pick_algorithms(Search& search) {
  if (!search.lab.facilities().vendor_has_algorithms) return;
  const std::vector<Shape*> shapes = search.shapes_where(can_pick);
  // AMD's defaults are often far from their best, so there a long list's heaviest count as a short one.
  const size_t heaviest = search.lab.facilities().device.platform == Platform::hip ? kShortList : 0;
  const size_t count = search.goals.exhaustive || shapes.size() <= kShortList ? shapes.size() : heaviest;
  const auto end_of_thorough = shapes.begin() + static_cast<ptrdiff_t>(count);
  const std::vector thorough(shapes.begin(), end_of_thorough), rationed(end_of_thorough, shapes.end());

  std::vector<Shape*> untried = thorough;
  if (!search.goals.exhaustive)
    std::erase_if(untried, [](const Shape* shape) { return shape->algorithms.has_value(); });
  for_each_shape(search, untried, kPicking,
                 [](const SearchThread& thread, Shape& shape) { pick_for(thread, shape, {.all = true}); });
  if (rationed.empty()) return;
  Rationing rationing(rationed, thorough);
  for (int round = 1; round <= kRounds; ++round)
    rationing.spend(search, rationed, static_cast<double>(round) / kRounds);
}

}  // namespace gemmsmith::tuner
