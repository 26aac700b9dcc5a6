#include "runtime/selection/predictor.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "runtime/cost_model.h"

namespace gemmsmith {
namespace {

constexpr size_t kNeighbours = 12;
/// How many of a candidate's own wins tell how far the model is off for it.
constexpr size_t kOwnWins = 6;
/// The model's favourites that are weighed even though they won at no neighbour.
constexpr size_t kOutsiders = 16;
/// The weight of a guess: that of a measurement on a problem whose size differs by about 2.7 times.
constexpr double kPriorWeight = 0.5;
/// What a loser is taken to have lost by, at least.
constexpr double kLosingMargin = 0.05;
/// The handicap of a candidate that has won nowhere nearby: the model's favourite is often its worst mistake.
constexpr double kUnprovenMargin = 0.25;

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
  const bool same_form =
      a.trans_a == b.trans_a && a.trans_b == b.trans_b && a.side == b.side && a.batch_kind == b.batch_kind;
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

/// log(the winner's measured time / the model's time for `solution` on its problem), if that is legal there.
std::optional<double> surprise(const Winner& winner, const Solution& solution, const DeviceInfo& device) {
  const double model = model_us(winner.problem, solution, device).value_or(0);
  if (model <= 0 || winner.evidence.time_us <= 0) return std::nullopt;
  return std::log(winner.evidence.time_us / model);
}

bool differ_only_in_group(Settings a, const Settings& b) {
  a.group = b.group;
  return a == b;
}

}  // namespace

bool Predictor::Candidate::won_at(const Neighbour& neighbour) const {
  return neighbour.known->recipe == recipe &&
         differ_only_in_group(neighbour.known->winner->solution.settings, solution.settings);
}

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

Predictor::Surroundings Predictor::surroundings_of(const Request& request) const {
  const Problem& problem = request.problem;
  const std::array<float, 4> place = place_of(problem);
  std::vector<Neighbour> all;
  for (const Known& known : known_) {
    const Winner& winner = *known.winner;
    const Problem& other = winner.problem;
    if (std::tie(other.op, other.type, other.out_type) !=
        std::tie(problem.op, problem.type, problem.out_type))
      continue;
    if (!winner.measured || winner.math > request.math) continue;
    double distance = layout_distance(problem, other) + (known.measured_here ? 0 : 0.1);
    // Winners of the other mode say little about this one.
    if (winner.math != request.math) distance += 1;
    for (size_t i = 0; i < place.size(); ++i) distance += std::abs(place[i] - known.place[i]);
    all.push_back({&known, distance});
  }
  std::ranges::stable_sort(all, {}, &Neighbour::distance);
  Surroundings around{.wins = std::vector<std::vector<Neighbour>>(recipes_.size())};
  for (const Neighbour& neighbour : all) {
    if (around.nearest.size() < kNeighbours) around.nearest.push_back(neighbour);
    around.wins[neighbour.known->recipe].push_back(neighbour);
  }
  return around;
}

/// The factor from the model's time to the real one. Where the candidate won, that was measured. Where it
/// lost, it was at least as slow as the winner, which exposes a candidate that the model flatters.
double Predictor::correction(const Candidate& candidate, const Surroundings& around) {
  if (around.nearest.empty()) return 1;
  const auto add_win = [](WeightedMean& mean, const Neighbour& win) {
    const Known& known = *win.known;
    if (const auto value = surprise(*known.winner, known.winner->solution, *known.device)) {
      mean.add(*value, weight_at(win.distance));
    }
  };
  WeightedMean of_all(0, kPriorWeight / 10);
  for (const Neighbour& neighbour : around.nearest) add_win(of_all, neighbour);
  WeightedMean of_own(of_all.value() + kUnprovenMargin, kPriorWeight);
  size_t wins = 0;
  for (const Neighbour& win : around.wins[candidate.recipe]) {
    if (candidate.won_at(win) && wins++ < kOwnWins) add_win(of_own, win);
  }

  WeightedMean result(of_own.value(), kPriorWeight);
  for (const Neighbour& neighbour : around.nearest) {
    const Known& known = *neighbour.known;
    if (candidate.won_at(neighbour)) {
      add_win(result, neighbour);
    } else if (candidate.solution.math() <= known.winner->math) {
      const auto bound = surprise(*known.winner, candidate.solution, *known.device);
      if (bound) result.add(std::max(of_own.value(), *bound + kLosingMargin), weight_at(neighbour.distance));
    }
  }
  return std::exp(result.value());
}

/// By the uncorrected model, fastest first.
std::vector<Predictor::Candidate> Predictor::legal_candidates(const Request& request,
                                                              const Surroundings& around) const {
  std::vector<Candidate> candidates;
  for (size_t recipe = 0; recipe < recipes_.size(); ++recipe) {
    Solution solution = *recipes_[recipe].solution;
    if (solution.math() > request.math) continue;
    std::vector<Settings> options = sensible_settings(request.problem, solution, device_);
    if (!around.wins[recipe].empty()) {
      // The model hardly tells one order of tiles from another, so the nearest measured order is kept.
      const Settings& as_won = around.wins[recipe].front().known->winner->solution.settings;
      for (Settings& settings : options) settings.group = as_won.group;
      options.push_back(as_won);
    }
    std::ranges::sort(options);
    options.erase(std::unique(options.begin(), options.end(), differ_only_in_group), options.end());
    for (const Settings& settings : options) {
      solution.settings = settings;
      const auto time_us = model_us(request.problem, solution, device_, request.workspace_limit);
      if (time_us) candidates.push_back({recipe, solution, *time_us});
    }
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::model_us);
  return candidates;
}

std::vector<Choice> Predictor::rank(const Request& request) const {
  const Surroundings around = surroundings_of(request);
  const std::vector<Candidate> candidates = legal_candidates(request, around);
  const std::optional<double> speedup = least_speedup(around.nearest, candidates);
  std::vector<Choice> weighed, rest;
  size_t outsiders = 0;
  for (const Candidate& candidate : candidates) {
    const Recipe& recipe = recipes_[candidate.recipe];
    const std::vector<Neighbour>& wins = around.wins[candidate.recipe];
    Choice choice{.match = Match::predicted,
                  .basis = recipe.has_won ? Basis::neighbours : Basis::fallback,
                  .solution = candidate.solution,
                  .workspace_bytes = lay_out(request.problem, candidate.solution).workspace_bytes,
                  .time_us = candidate.model_us,
                  .winner = wins.empty() ? nullptr : wins.front().known->winner};
    const auto won_at = [&](const Neighbour& neighbour) { return candidate.won_at(neighbour); };
    if (std::ranges::none_of(around.nearest, won_at) && outsiders++ >= kOutsiders) {
      rest.push_back(std::move(choice));
      continue;
    }
    choice.time_us *= correction(candidate, around);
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
std::optional<double> Predictor::least_speedup(const std::vector<Neighbour>& nearest,
                                               const std::vector<Candidate>& legal) {
  constexpr size_t kWitnesses = 3;
  constexpr double kNear = 2;
  std::optional<double> least;
  for (size_t i = 0; i < std::min(kWitnesses, nearest.size()) && nearest[i].distance < kNear; ++i) {
    const Known& known = *nearest[i].known;
    const Evidence& evidence = known.winner->evidence;
    if (!known.measured_here || !evidence.vendor_us || evidence.time_us <= 0) continue;
    if (std::ranges::count(legal, known.recipe, &Candidate::recipe) == 0) continue;
    least = std::min(least.value_or(HUGE_VAL), *evidence.vendor_us / evidence.time_us);
  }
  return least;
}

}  // namespace gemmsmith
