// The search of one shape: a few screenings, then a finalist for each math mode, which must be confirmed.
#include <algorithm>

#include "tuner/search/acquisition.h"
#include "tuner/search/comparison.h"
#include "tuner/search/phases.h"

namespace gemmsmith::tuner {
namespace {

constexpr int kScreenings = 3;
constexpr size_t kBatchSize = 5, kExhaustiveBatchSize = 16;
/// How many candidates may fail, one after another, before a shape is left to the fallback.
constexpr int kAttempts = 12;

/// The rest is kept for the later phases.
double budget_share(const Search& search) {
  return search.lab.facilities().vendor_has_algorithms ? 0.85 : 0.92;
}

bool has_time(const Search& search) { return search.goals.budget.left(budget_share(search)) > 0; }

/// Whatever their forecasts: the incumbent, the best of the likely kernel set, and those to be tried again.
void add_obligatory(const Search& search, const Shape& shape, std::set<int>& batch) {
  batch.insert(shape.to_retry.begin(), shape.to_retry.end());
  const auto in_likely_set = [&](const Recipe& recipe) {
    return !search.hurried() && recipe.requested && search.likely_kernels.contains(recipe.kernel);
  };
  for (const Math math : shape.modes) {
    const auto current =
        shape.incumbent[math] ? std::optional(shape.incumbent[math]->candidate) : std::nullopt;
    for (const auto& candidate : {current, likeliest(search, shape, math, in_likely_set)}) {
      if (candidate && !shape.results.contains(*candidate) &&
          shape.allows(*candidate, math, search.recipes)) {
        batch.insert(*candidate);
      }
    }
  }
}

void try_promising(const SearchThread& thread, Shape& shape) {
  const Search& search = thread.search;
  const double haste = search.hurried() ? 20 * search.pressure * search.pressure : 1;
  for (int round = 0; round < kScreenings && has_time(search); ++round) {
    std::set<int> batch = pick_candidates(search, shape, kBatchSize, haste);
    if (round == 0) add_obligatory(search, shape, batch);
    // A lone candidate needs no screening: it is timed when it is confirmed.
    if (batch.size() < (shape.results.empty() ? 2U : 1U)) return;
    screen(thread, shape, batch);
  }
}

/// Every recipe goes once before any goes again with other settings, so a short budget still sees them all.
void try_everything(const SearchThread& thread, Shape& shape) {
  Search& search = thread.search;
  std::vector<std::pair<int, int>> queue;
  std::map<int, int> seen;
  for (int candidate = 0; candidate < std::ssize(shape.candidates); ++candidate) {
    const auto result = shape.results.find(candidate);
    if (result == shape.results.end() || !result->second.checked) {
      queue.emplace_back(seen[shape.candidates[candidate].recipe]++, candidate);
    }
  }
  std::ranges::sort(queue);
  for (const auto& [repeat, candidate] : queue) search.recipes.request(shape.candidates[candidate].recipe);

  for (auto next = queue.begin(); next != queue.end() && has_time(search) && !shape.unusable;) {
    std::set<int> batch;
    const int repeat = next->first;
    for (; next != queue.end() && next->first == repeat && batch.size() < kExhaustiveBatchSize; ++next) {
      if (shape.allows(next->second, shape.modes.back(), search.recipes)) batch.insert(next->second);
    }
    screen(thread, shape, batch);
  }
}

/// The fastest candidate of one of `kernels`, unless it loses so much that the shape is worth a kernel of its
/// own.
std::optional<int> near_enough(const Search& search, const Shape& shape, const std::vector<int>& ranking,
                               const std::set<int>& kernels, double tolerance) {
  constexpr double kKernelWorth = kWorkloadTolerance / 100;  // Of all the time.
  const double share = shape.importance / static_cast<double>(search.shapes.size());
  const double slack = std::clamp(kKernelWorth / share, kWorkloadTolerance, 0.85 * tolerance);
  for (const int candidate : ranking) {
    if (shape.time_us(candidate) > (1 + slack) * shape.time_us(ranking.front())) break;
    if (kernels.contains(search.recipe(shape, candidate).kernel)) return candidate;
  }
  return {};
}

/// The fastest candidate, or a close one that keeps the kernel set small; but `current` stays unless that
/// beats it beyond noise. With nothing timed, the likeliest.
std::optional<int> finalist_of(const Search& search, const Shape& shape, Math math,
                               const std::optional<Incumbent>& winner) {
  const auto current = winner && winner->measured ? std::optional(winner->candidate) : std::nullopt;
  const std::vector<int> ranking = shape.ranking(math, search.recipes);
  if (ranking.empty()) {
    const auto compiled = likeliest(search, shape, math, &Recipe::requested);
    return compiled ? compiled : likeliest(search, shape, math, [](const Recipe&) { return true; });
  }
  const double tolerance = shape.tolerance(winner, shape.time_us(ranking.front()));
  const int finalist = near_enough(search, shape, ranking, search.likely_kernels, tolerance)
                           .value_or(near_enough(search, shape, ranking, search.kernels_that_won, tolerance)
                                         .value_or(ranking.front()));
  const bool holds =
      current && std::ranges::count(ranking, *current) != 0 && !shape.beats(finalist, *current);
  return holds ? current : finalist;
}

/// A finalist that fails, or that loses its confirming run, makes way for the next.
Confirmed confirm_winners(const SearchThread& thread, Shape& shape) {
  constexpr int kMostChanges = 2;
  Confirmed confirmed;
  for (int attempt = 0; attempt < kAttempts && !shape.unusable; ++attempt) {
    Finalists finalists;
    for (const Math math : shape.modes) {
      const auto& current = confirmed[math] ? confirmed[math] : shape.incumbent[math];
      if (confirmed[math] && attempt > kMostChanges) continue;
      finalists[math] = finalist_of(thread.search, shape, math, current);
      if (confirmed[math] && finalists[math] == confirmed[math]->candidate) finalists[math].reset();
    }
    if (std::ranges::count(finalists.values, std::optional<int>()) == std::ssize(finalists.values)) break;
    const auto outcome = confirm(thread, shape, finalists);
    for (const Math math : shape.modes) {
      if (outcome[math]) confirmed[math] = outcome[math];
      // As a rival, it may have failed since.
      if (confirmed[math] && !shape.results.contains(confirmed[math]->candidate)) confirmed[math].reset();
    }
  }
  return confirmed;
}

/// Forecasts can miss a kernel altogether. Where the vendor is well ahead, this screens the likeliest kernels
/// not yet tried, however small their expected gain. Returns whether it did.
bool screen_more_widely(const SearchThread& thread, Shape& shape, const Confirmed& confirmed) {
  constexpr size_t kWiderBatchSize = 8;
  const Search& search = thread.search;
  const double suspect_loss = search.shapes.size() <= kShortList ? 1.04 : 1.1;
  std::set<int> tried, batch;
  for (const auto& [candidate, result] : shape.results) tried.insert(search.recipe(shape, candidate).kernel);
  const auto untried = [&](const Recipe& recipe) {
    return recipe.requested && !tried.contains(recipe.kernel);
  };
  for (const Math math : shape.modes) {
    if (!confirmed[math]) continue;
    const Evidence& evidence = confirmed[math]->evidence;
    if (!evidence.vendor_us || evidence.time_us < suspect_loss * *evidence.vendor_us) continue;
    while (batch.size() < kWiderBatchSize) {
      const std::optional<int> candidate = likeliest(search, shape, math, untried);
      if (!candidate) break;
      batch.insert(*candidate);
      tried.insert(search.recipe(shape, *candidate).kernel);
    }
  }
  if (batch.empty()) return false;
  try {
    screen(thread, shape, batch);
  } catch (const OutOfTime&) {
    return false;
  }
  return true;
}

void find_winner(const SearchThread& thread, Shape& shape) {
  Search& search = thread.search;
  const size_t results_before = shape.results.size();
  bool thorough = search.goals.exhaustive || !search.hurried();
  try {
    search.goals.exhaustive ? try_everything(thread, shape) : try_promising(thread, shape);
  } catch (const OutOfTime&) {
    thorough = false;
  }
  if (shape.settled() && shape.results.size() == results_before) return;

  thorough = thorough && has_time(search);
  auto confirmed = confirm_winners(thread, shape);
  if (thorough && screen_more_widely(thread, shape, confirmed)) {
    store_winners(search, shape, confirmed);
    confirmed = confirm_winners(thread, shape);
  }
  for (const Math math : shape.modes) {
    if (confirmed[math] && thorough && !search.survey_cut_short)
      confirmed[math]->evidence.search = shape.fingerprint[math];
  }
  store_winners(search, shape, confirmed);
}

}  // namespace

void run_search(Search& search) {
  std::vector<Shape*> pending = search.shapes_where([&search](const Shape& shape) {
    return !shape.candidates.empty() && (search.goals.exhaustive || !shape.settled());
  });
  // A shape that can never be reached must not hurry the others.
  for (Shape* shape : pending)
    shape->too_long = seconds_for(*shape) > budget_share(search) * search.goals.budget.seconds;
  std::erase_if(pending, [](const Shape* shape) { return shape->too_long; });
  // Under a budget, running the same command again must reach new shapes before it refines old ones.
  std::ranges::stable_sort(pending, {}, &Shape::progress);
  if (!pending.empty() && !search.goals.exhaustive) {
    if (has_time(search)) survey(search, pending);
    if (has_time(search)) guess_kernel_set(search);
  }
  for_each_shape(search, pending, {.name = "tuning", .budget_share = budget_share(search), .paced = true},
                 find_winner);
  pick_algorithms(search);
  shrink_kernel_set(search);
  keep_runners_up(search);
  predict_winners(search, false);
}

}  // namespace gemmsmith::tuner
