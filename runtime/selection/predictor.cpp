#include "runtime/selection/predictor.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "runtime/cost_model.h"

namespace gemmsmith {
namespace {

constexpr size_t kNeighbours = 12;
/// The model's favourites that are weighed even though they won at no neighbour.
constexpr size_t kOutsiders = 4;
/// The weight of the uncorrected model: that of a neighbour whose size differs by about 2.7 times.
constexpr double kPriorWeight = 0.5;
/// What a loser is taken to have lost by, at least.
constexpr double kLosingMargin = 0.03;
/// A neighbour's measured settings are kept unless the model finds others this much faster.
constexpr double kSettingsTolerance = 1.03;

std::array<float, 4> place_of(const Problem& problem) {
  const auto log_of = [](int64_t size) { return std::log2(static_cast<float>(std::max<int64_t>(size, 1))); };
  return {log_of(problem.m), log_of(problem.n), log_of(problem.k), log_of(problem.batch)};
}

/// Which operands have columns and members on 16-byte boundaries, as the fastest kernels need.
int aligned_operands(const Problem& p) {
  const auto aligned = [](int64_t elements, Type type) { return elements * size_of(type) % 16 == 0 ? 1 : 0; };
  return aligned(p.lda | p.stride_a, p.type) + 2 * aligned(p.ldb | p.stride_b, p.type) +
         4 * aligned(p.ldd | p.stride_d, p.out_type);
}

/// In doublings of size: how much else sets two problems apart.
double layout_distance(const Problem& a, const Problem& b) {
  const bool same_form = a.trans_a == b.trans_a && a.trans_b == b.trans_b && a.side == b.side &&
                         a.batch_kind == b.batch_kind;
  return (same_form ? 0 : 4) + (aligned_operands(a) == aligned_operands(b) ? 0 : 1) +
         (a.beta_zero == b.beta_zero && a.bias == b.bias ? 0 : 0.1);
}

double weight_at(double distance) { return 1 / (0.001 + distance * distance); }

class WeightedMean {
 public:
  WeightedMean(double prior, double weight) : sum_(prior * weight), weight_(weight) {}
  void add(double value, double weight) {
    sum_ += value * weight;
    weight_ += weight;
  }
  [[nodiscard]] double value() const { return sum_ / weight_; }

 private:
  double sum_, weight_;
};

/// Nothing if the solution, with its own settings, is refused.
std::optional<double> model_us(const Problem& problem, const Solution& solution, const DeviceInfo& device,
                               size_t workspace_limit = SIZE_MAX) {
  const Layout layout = lay_out(problem, solution);
  if (layout.refusal != nullptr || layout.workspace_bytes > workspace_limit) return std::nullopt;
  return estimate_us(layout, solution, device);
}

}  // namespace

struct Predictor::Candidate {
  size_t recipe;
  Estimate estimate;
  const Winner* nearest_win = nullptr;
};

size_t Predictor::recipe_of(const Solution& solution) {
  const auto [entry, added] = recipe_numbers_.try_emplace({solution.plan, solution.kernels}, recipes_.size());
  if (added) recipes_.push_back({&solution});
  return entry->second;
}

void Predictor::add_winner(const Winner& winner, const DeviceInfo& tuned_on) {
  const size_t recipe = recipe_of(winner.solution);
  const bool measured_here = winner.measured && tuned_on.same_kind(device_);
  recipes_[recipe].has_won = true;
  recipes_[recipe].checked_here |= measured_here;
  known_.push_back({&winner, &tuned_on, recipe, place_of(winner.problem), measured_here});
}

std::vector<Predictor::Neighbour> Predictor::neighbours_of(const Request& request) const {
  const Problem& problem = request.problem;
  const std::array<float, 4> place = place_of(problem);
  std::vector<Neighbour> all;
  for (const Known& known : known_) {
    const Winner& winner = *known.winner;
    const Problem& other = winner.problem;
    if (std::tie(other.op, other.type, other.out_type) != std::tie(problem.op, problem.type, problem.out_type)) continue;
    if (!winner.measured || winner.math > request.math) continue;
    double distance = layout_distance(problem, other) + (known.measured_here ? 0 : 0.1);
    // Winners of the other mode say little about this one.
    if (winner.math != request.math) distance += 1;
    for (size_t i = 0; i < place.size(); ++i) distance += std::abs(place[i] - known.place[i]);
    all.push_back({&known, distance});
  }
  const auto end = all.begin() + static_cast<ptrdiff_t>(std::min(kNeighbours, all.size()));
  std::partial_sort(all.begin(), end, all.end(), [](const Neighbour& a, const Neighbour& b) {
    return std::tie(a.distance, a.known) < std::tie(b.distance, b.known);
  });
  all.erase(end, all.end());

  for (Neighbour& neighbour : all) {
    const Winner& winner = *neighbour.known->winner;
    const double model = model_us(winner.problem, winner.solution, *neighbour.known->device).value_or(0);
    if (model > 0 && winner.evidence.time_us > 0) neighbour.surprise = std::log(winner.evidence.time_us / model);
  }
  return all;
}

/// The factor from the model's time to the real one. Where the recipe won, that was measured. Where it lost, it
/// was at least as slow as the winner, which exposes a recipe that the model flatters.
double Predictor::correction(size_t recipe, const std::vector<Neighbour>& neighbours) const {
  WeightedMean of_all(0, kPriorWeight / 10);
  for (const Neighbour& neighbour : neighbours) of_all.add(neighbour.surprise, weight_at(neighbour.distance));
  WeightedMean of_wins(of_all.value(), kPriorWeight);
  for (const Neighbour& neighbour : neighbours) {
    if (neighbour.known->recipe == recipe) of_wins.add(neighbour.surprise, weight_at(neighbour.distance));
  }

  const Solution& solution = *recipes_[recipe].solution;
  WeightedMean result(of_wins.value(), kPriorWeight);
  for (const auto& [known, distance, surprise] : neighbours) {
    const Winner& winner = *known->winner;
    if (known->recipe == recipe) {
      result.add(surprise, weight_at(distance));
    } else if (solution.math() <= winner.math && winner.evidence.time_us > 0) {
      const auto model = best_settings(winner.problem, solution, *known->device, SIZE_MAX);
      if (!model || model->time_us <= 0) continue;
      const double at_least = std::log(winner.evidence.time_us / model->time_us) + kLosingMargin;
      result.add(std::max(of_wins.value(), at_least), weight_at(distance));
    }
  }
  return std::exp(result.value());
}

/// By the uncorrected model, fastest first.
std::vector<Predictor::Candidate> Predictor::legal_candidates(const Request& request,
                                                              const std::vector<Neighbour>& neighbours) const {
  std::vector<Candidate> candidates;
  for (size_t recipe = 0; recipe < recipes_.size(); ++recipe) {
    const Solution& solution = *recipes_[recipe].solution;
    if (solution.math() > request.math) continue;
    const auto best = best_settings(request.problem, solution, device_, request.workspace_limit);
    if (!best) continue;
    Candidate& candidate = candidates.emplace_back(Candidate{recipe, *best});

    const auto win = std::ranges::find(neighbours, recipe, [](const Neighbour& n) { return n.known->recipe; });
    if (win == neighbours.end()) continue;
    candidate.nearest_win = win->known->winner;
    const Solution& as_won = candidate.nearest_win->solution;
    const auto time_us = model_us(request.problem, as_won, device_, request.workspace_limit);
    if (time_us && *time_us <= best->time_us * kSettingsTolerance) candidate.estimate = {as_won.settings, *time_us};
  }
  std::ranges::stable_sort(candidates, {}, [](const Candidate& c) { return c.estimate.time_us; });
  return candidates;
}

std::vector<Choice> Predictor::rank(const Request& request) const {
  const std::vector<Neighbour> neighbours = neighbours_of(request);
  const std::vector<Candidate> candidates = legal_candidates(request, neighbours);
  const std::optional<double> speedup = least_speedup(neighbours, candidates);
  std::vector<Choice> weighed, rest;
  size_t outsiders = 0;
  for (const Candidate& candidate : candidates) {
    const Recipe& recipe = recipes_[candidate.recipe];
    Choice choice{.match = Match::predicted,
                  .basis = recipe.has_won ? Basis::neighbours : Basis::fallback,
                  .solution = *recipe.solution,
                  .time_us = candidate.estimate.time_us,
                  .winner = candidate.nearest_win};
    choice.solution.settings = candidate.estimate.settings;
    choice.workspace_bytes = lay_out(request.problem, choice.solution).workspace_bytes;
    if (candidate.nearest_win == nullptr && outsiders++ >= kOutsiders) {
      rest.push_back(std::move(choice));
      continue;
    }
    choice.time_us *= correction(candidate.recipe, neighbours);
    if (recipe.checked_here) choice.speedup = speedup;
    weighed.push_back(std::move(choice));
  }
  std::ranges::stable_sort(weighed, {}, &Choice::time_us);
  for (Choice& choice : weighed) {
    if (choice.speedup && choice.time_us > 0) *choice.speedup *= weighed.front().time_us / choice.time_us;
  }
  std::ranges::move(rest, std::back_inserter(weighed));
  return weighed;
}

/// A neighbour whose own kernels are not legal here says nothing about this problem.
std::optional<double> Predictor::least_speedup(const std::vector<Neighbour>& neighbours,
                                               const std::vector<Candidate>& legal) {
  constexpr size_t kWitnesses = 3;
  constexpr double kNear = 2;
  std::optional<double> least;
  for (size_t i = 0; i < std::min(kWitnesses, neighbours.size()) && neighbours[i].distance < kNear; ++i) {
    const Known& known = *neighbours[i].known;
    const Evidence& evidence = known.winner->evidence;
    if (!known.measured_here || !evidence.vendor_us || evidence.time_us <= 0) continue;
    if (std::ranges::count(legal, known.recipe, &Candidate::recipe) == 0) continue;
    least = std::min(least.value_or(HUGE_VAL), *evidence.vendor_us / evidence.time_us);
  }
  return least;
}

}  // namespace gemmsmith
