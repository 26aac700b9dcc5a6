#include "runtime/selection/predictor.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "runtime/cost_model.h"

namespace gemmsmith {
namespace {

constexpr size_t kNeighbours = 12;
/// How many of an option's own wins tell how far the model is off for it.
constexpr size_t kOwnWins = 6;
/// The model's favourites that are weighed even though they won at no neighbour.
constexpr size_t kOutsiders = 16;
/// The weight of a guess: that of a measurement on a problem whose size differs by about 2.7 times.
constexpr double kPriorWeight = 0.5;
/// What a loser is taken to have lost by, at least.
constexpr double kLosingMargin = 0.05;
/// The handicap of an option that has won nowhere nearby: the model's favourite is often its worst mistake.
constexpr double kUnprovenMargin = 0.25;
/// Added to the distance of a win on another kind of device or with an earlier kernel, and in another mode.
constexpr float kSecondHand = 0.1F, kOtherMath = 1;
/// A prediction's speed-up comes from this many wins, within this distance.
constexpr size_t kWitnesses = 3;
constexpr float kWitnessDistance = 2;
/// How many of those wins are searched for two that bracket a problem.
constexpr size_t kBracketSearch = 24;

/// All of a problem but its sizes. A speed-up holds only among calls that agree in all of this: the vendor
/// and we each take other paths for beta, a bias, pointer arrays or TF32.
Problem kind_of_call(Problem p) {
  p.m = p.n = p.k = p.batch = p.lda = p.ldb = p.ldc = p.ldd = 0;
  p.stride_a = p.stride_b = p.stride_c = p.stride_d = 0;
  p.groups = std::min<int64_t>(p.groups, 1);
  return p;
}

Settings without_tile_order(Settings settings) {
  settings.group = 1;
  return settings;
}

template <class Key>
std::vector<Neighbour> nearest_in(const std::map<Key, NeighbourIndex>& indexes, const Key& key,
                                  const Position& to, size_t count, float limit = Position::kUnrelated) {
  const auto found = indexes.find(key);
  return found == indexes.end() ? std::vector<Neighbour>() : found->second.nearest(to, count, limit);
}

template <class Key>
using Groups = std::map<Key, std::vector<NeighbourIndex::Point>>;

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

/// log(the winner's measured time / the model's time for `solution` on its problem), if that is legal there.
std::optional<double> model_error(const Winner& winner, const Solution& solution, const DeviceInfo& device) {
  const Layout layout = lay_out(winner.problem, solution);
  const double model_us = layout.refusal == nullptr ? estimate_us(layout, solution, device) : 0;
  if (model_us <= 0 || winner.evidence.time_us <= 0) return std::nullopt;
  return std::log(winner.evidence.time_us / model_us);
}

}  // namespace

Predictor::Predictor(const std::vector<Catalog>& catalogs, DeviceInfo device) : device_(std::move(device)) {
  std::map<std::pair<std::string, std::map<Role, KernelPtr>>, size_t> numbers;
  const auto recipe_of = [&](const Solution& solution) {
    const auto [entry, added] = numbers.try_emplace({solution.plan, solution.kernels}, recipes_.size());
    if (added) recipes_.push_back({&solution});
    return entry->second;
  };
  for (const Catalog& catalog : catalogs) {
    for (const Winner& winner : catalog.winners) {
      const size_t recipe = recipe_of(winner.solution);
      recipes_[recipe].has_won = true;
      recipes_[recipe].checked_here |= winner.checked && catalog.device.same_kind(device_);
      if (!winner.measured && !speedup_of(winner)) continue;
      wins_.push_back({&winner, &catalog.device, {recipe, without_tile_order(winner.solution.settings)}});
    }
    for (const Solution& fallback : catalog.fallbacks) recipe_of(fallback);
  }
  for (const Math math : kAll<Math>) index_wins(math);
}

void Predictor::index_wins(Math math) {
  std::vector<NeighbourIndex::Point> all;
  Groups<size_t> by_recipe;
  Groups<Variant> by_variant;
  Groups<Problem> by_kind_of_call;
  for (size_t id = 0; id < wins_.size(); ++id) {
    const auto& [winner, device, variant] = wins_[id];
    if (winner->math > math || mode_for(winner->problem.type, math) != math) continue;
    const bool here = device->same_kind(device_);
    const float handicap =
        (here && winner->measured ? 0 : kSecondHand) + (winner->math == math ? 0 : kOtherMath);
    const NeighbourIndex::Point point{Position(winner->problem, handicap), id};
    all.push_back(point);
    by_recipe[variant.first].push_back(point);
    by_variant[variant].push_back(point);
    if (here && winner->checked) by_kind_of_call[kind_of_call(winner->problem)].push_back(point);
  }
  Indexes& indexes = indexes_.at(static_cast<size_t>(math));
  indexes.all.add(std::move(all));
  for (auto& [key, points] : by_recipe) indexes.by_recipe[key].add(std::move(points));
  for (auto& [key, points] : by_variant) indexes.by_variant[key].add(std::move(points));
  for (auto& [key, points] : by_kind_of_call) indexes.by_kind_of_call[key].add(std::move(points));
}

/// Fastest first.
std::vector<Predictor::Option> Predictor::legal_options(const Request& request,
                                                        const Position& position) const {
  std::vector<Option> options;
  for (size_t recipe = 0; recipe < recipes_.size(); ++recipe) {
    const Solution& stored = *recipes_[recipe].solution;
    const Problem& problem = request.problem;
    if (stored.math() > request.math ||
        !stored.main_kernel().info.niche.holds(problem.m, problem.n, problem.k))
      continue;
    std::vector<Settings> tried = sensible_settings(request.problem, stored, device_);
    const Winner* nearest_win = nullptr;
    for (const Neighbour& win : nearest_in(indexes(request.math).by_recipe, recipe, position, 1)) {
      nearest_win = wins_[win.id].winner;
      // The model hardly tells one order of tiles from another, so the nearest measured order is kept.
      for (Settings& settings : tried) settings.group = nearest_win->solution.settings.group;
      tried.push_back(nearest_win->solution.settings);
    }
    std::ranges::sort(tried);
    tried.erase(std::ranges::unique(tried, {}, without_tile_order).begin(), tried.end());
    for (const Settings& settings : tried) {
      Solution solution = stored;
      solution.settings = settings;
      const Layout layout = lay_out(request.problem, solution);
      if (layout.refusal != nullptr || layout.workspace_bytes > request.workspace_limit) continue;
      const double time_us = estimate_us(layout, solution, device_);
      options.push_back({{recipe, without_tile_order(settings)},
                         {.match = Match::predicted,
                          .basis = recipes_[recipe].has_won ? Basis::neighbours : Basis::fallback,
                          .solution = std::move(solution),
                          .workspace_bytes = layout.workspace_bytes,
                          .time_us = time_us,
                          .winner = nearest_win}});
    }
  }
  std::ranges::stable_sort(options, {}, [](const Option& option) { return option.choice.time_us; });
  return options;
}

/// The factor from the model's time to the real one. Where the option won, that was measured. Where it lost,
/// it was at least as slow as the winner, which exposes an option that the model flatters.
double Predictor::correction(const Option& option, std::span<const Neighbour> nearest,
                             std::span<const Neighbour> own_wins) const {
  if (nearest.empty()) return 1;
  const auto add_win = [this](WeightedMean& mean, const Neighbour& neighbour) {
    const Win& win = wins_[neighbour.id];
    if (const auto error = model_error(*win.winner, win.winner->solution, *win.device)) {
      mean.add(*error, weight_at(neighbour.distance));
    }
  };
  WeightedMean of_all(0, kPriorWeight / 10);
  for (const Neighbour& neighbour : nearest) add_win(of_all, neighbour);
  WeightedMean of_own(of_all.value() + kUnprovenMargin, kPriorWeight);
  for (const Neighbour& win : own_wins) add_win(of_own, win);

  const Solution& solution = option.choice.solution;
  WeightedMean result(of_own.value(), kPriorWeight);
  for (const Neighbour& neighbour : nearest) {
    const Win& win = wins_[neighbour.id];
    if (win.variant == option.variant) {
      add_win(result, neighbour);
    } else if (solution.math() <= win.winner->math) {
      const auto bound = model_error(*win.winner, solution, *win.device);
      if (bound) result.add(std::max(of_own.value(), *bound + kLosingMargin), weight_at(neighbour.distance));
    }
  }
  return std::exp(result.value());
}

/// The wins at the next smaller and the next larger n, all else being equal; none unless there are both. A
/// server's n is its count of tokens, and these two tell more about it than a nearer shape of another layer.
std::vector<Neighbour> Predictor::bracket(const Problem& problem,
                                          const std::vector<Neighbour>& nearest) const {
  const Neighbour *below = nullptr, *above = nullptr;
  for (const Neighbour& neighbour : nearest) {
    Problem other = wins_[neighbour.id].winner->problem;
    const int64_t n = std::exchange(other.n, problem.n);
    if (other != problem) continue;
    if (n <= problem.n && below == nullptr) below = &neighbour;
    if (n >= problem.n && above == nullptr) above = &neighbour;
  }
  return below != nullptr && above != nullptr && below != above ? std::vector{*below, *above}
                                                                : std::vector<Neighbour>();
}

/// The winners whose speed-up holds for the request. One whose own kernels are not legal here says nothing.
std::vector<const Winner*> Predictor::witnesses(const Request& request, const Position& position,
                                                const std::vector<Option>& legal) const {
  std::vector<Neighbour> nearest =
      nearest_in(indexes(request.math).by_kind_of_call, kind_of_call(request.problem), position,
                 kBracketSearch, kWitnessDistance);
  if (auto pair = bracket(request.problem, nearest); !pair.empty()) nearest = std::move(pair);
  nearest.resize(std::min(nearest.size(), kWitnesses));
  std::vector<const Winner*> found;
  for (const Neighbour& neighbour : nearest) {
    const Win& win = wins_[neighbour.id];
    const auto has_its_kernels = [&](const Option& option) {
      return option.variant.first == win.variant.first;
    };
    if (speedup_of(*win.winner) && std::ranges::any_of(legal, has_its_kernels)) found.push_back(win.winner);
  }
  return found;
}

std::vector<Choice> Predictor::rank(const Request& request) const {
  const Position position(request.problem);
  const Indexes& index = indexes(request.math);
  std::vector<Neighbour> nearest = index.all.nearest(position, kNeighbours);
  // How the model errs for a kernel that gives up accuracy says nothing about those that may not.
  std::erase_if(nearest, [&](const Neighbour& neighbour) {
    const Compute given_up = wins_[neighbour.id].winner->solution.compute();
    return given_up != Compute::standard && given_up != request.problem.compute;
  });
  std::vector<Option> options = legal_options(request, position);
  std::optional<double> speedup;
  double spread = 0;
  std::vector<std::optional<double>> lt_ratios;  // One that is missing is the least.
  for (const Winner* witness : witnesses(request, position, options)) {
    lt_ratios.push_back(lt_ratio_of(witness->evidence));
    speedup = std::min(speedup.value_or(HUGE_VAL), speedup_of(*witness).value_or(0));
    spread = std::max(spread, witness->evidence.spread);
  }

  std::vector<Choice> weighed, rest;
  size_t outsiders = 0;
  for (Option& option : options) {
    Choice& choice = option.choice;
    const auto won_at = [&](const Neighbour& neighbour) {
      return wins_[neighbour.id].variant == option.variant;
    };
    if (std::ranges::none_of(nearest, won_at) && outsiders++ >= kOutsiders) {
      rest.push_back(std::move(choice));
      continue;
    }
    choice.time_us *=
        correction(option, nearest, nearest_in(index.by_variant, option.variant, position, kOwnWins));
    if (recipes_[option.variant.first].checked_here) choice.speedup = speedup;
    choice.spread = spread;
    if (!lt_ratios.empty()) choice.lt_ratio = std::ranges::min(lt_ratios);
    weighed.push_back(std::move(choice));
  }
  std::ranges::stable_sort(weighed, {}, &Choice::time_us);
  // The speed-up is that of the best choice; the others fall short of it.
  for (Choice& choice : weighed) {
    if (choice.speedup && choice.time_us > 0) *choice.speedup *= weighed.front().time_us / choice.time_us;
  }
  std::ranges::move(rest, std::back_inserter(weighed));
  return weighed;
}

}  // namespace gemmsmith
