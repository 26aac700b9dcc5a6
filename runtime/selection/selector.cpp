#include "runtime/selection/selector.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <span>

#include "problems/support.h"
#include "runtime/cost_model.h"
#include "solutiondb/store.h"

namespace gemmsmith {
namespace {

/// A pick is borrowed only between sizes within this factor of the problem's.
constexpr int64_t kPickReach = 4;

Problem with_n(Problem problem, int64_t n) {
  problem.n = n;
  return problem;
}

Choice first_usable(std::vector<Choice> choices, const Selector::Filter& usable) {
  for (Choice& choice : choices) {
    if (choice.match == Match::none || !usable || usable(choice.solution)) return std::move(choice);
  }
  return {};
}

/// The problem, and then the calls of its shape whose solutions are right for it too: any kernel takes any
/// beta, and may be more accurate than was asked.
std::vector<Problem> with_like_calls(const Problem& problem) {
  std::vector<Problem> calls;
  for (const Compute compute : {problem.compute, Compute::standard}) {
    for (const bool beta_zero : {problem.beta_zero, !problem.beta_zero}) {
      Problem call = problem;
      call.compute = compute;
      call.beta_zero = beta_zero;
      if (std::ranges::count(calls, call) == 0) calls.push_back(call);
    }
  }
  return calls;
}

/// A pin has evidence only if it names a winner.
Choice choice_of(const Pin& pin, std::span<const Winner* const> winners, const Problem& problem) {
  if (!pin.solution) return {.match = Match::none, .basis = Basis::pin};
  Choice choice{.match = Match::predicted, .solution = *pin.solution};
  for (const Winner* winner : winners) {
    if (winner != nullptr && winner->solution.name() == pin.solution->name())
      choice = choice_of(*winner, problem);
  }
  choice.basis = Basis::pin;
  return choice;
}

/// Whether kernels that were compiled for `other` run on `arch`.
bool runs_code_of(std::string_view arch, std::string_view other) {
  // Each level of x86-64 includes the ones below.
  if (arch.starts_with("x86-64-v") && other.starts_with("x86-64-v")) return other <= arch;
  return other == arch;
}

}  // namespace

Choice choice_of(const Winner& winner, const Problem& problem) {
  Choice choice{
      .match = Match::predicted, .basis = Basis::like_call, .solution = winner.solution, .winner = &winner};
  if (winner.problem != problem) return choice;
  choice.basis = Basis::winner;
  if (winner.measured) choice.match = Match::exact;
  choice.time_us = winner.evidence.time_us;
  choice.speedup = speedup_of(winner);
  choice.spread = winner.evidence.spread;
  choice.lt_ratio = lt_ratio_of(winner.evidence);
  return choice;
}

std::vector<Catalog> catalogs_for(const Store& store, const DeviceInfo& device) {
  std::vector<Catalog> catalogs;
  for (const DeviceInfo& stored : store.devices()) {
    if (runs_code_of(device.arch, stored.arch)) catalogs.push_back(store.catalog(stored));
  }
  return catalogs;
}

bool takes_any_pointers(const Problem& problem, const Layout& layout) {
  const int in = size_of(problem.type), out = size_of(problem.out_type);
  return layout.workspace_bytes == 0 && !layout.needs_zero_beta &&
         std::ranges::equal(layout.alignment, std::array{in, in, out, out}, std::less_equal());
}

Selector::Selector(std::vector<Catalog> catalogs, const DeviceInfo& device)
    : catalogs_(std::move(catalogs)), device_(device), predictor_(catalogs_, device) {
  for (const Catalog& catalog : catalogs_) {
    if (!catalog.device.same_kind(device)) continue;
    for (const Pin& pin : catalog.pins) rows_[pin.problem].pin = &pin;
    for (const Winner& winner : catalog.winners) {
      rows_[winner.problem].winners.at(static_cast<size_t>(winner.math)) = &winner;
      if (winner.evidence.vendor_us) tuned_n_[with_n(winner.problem, 0)].insert(winner.problem.n);
    }
    for (const Winner& runner_up : catalog.runners_up) {
      rows_[runner_up.problem].runners_up.at(static_cast<size_t>(runner_up.math)) = &runner_up;
    }
  }
}

void Selector::predict_speedup(const Request& request, Choice& choice) const {
  for (const Choice& predicted : predictor_.rank(request)) {
    if (predicted.solution.plan != choice.solution.plan ||
        predicted.solution.kernels != choice.solution.kernels)
      continue;
    choice.speedup = predicted.speedup;
    choice.spread = predicted.spread;
    choice.lt_ratio = predicted.lt_ratio;
    return;
  }
}

/// The legal ones among the rows of the problem and of like calls, most wanted first.
std::vector<Choice> Selector::stored_choices(const Request& request) const {
  std::vector<Choice> choices;
  for (const Problem& call : with_like_calls(request.problem)) {
    const auto found = rows_.find(call);
    if (found == rows_.end()) continue;
    const auto& [pin, winners, runners_up] = found->second;
    if (pin != nullptr) choices.push_back(choice_of(*pin, winners, request.problem));
    for (auto math = static_cast<int>(request.math); math >= 0; --math) {
      for (const Winner* winner : {winners.at(math), runners_up.at(math)}) {
        if (winner != nullptr) choices.push_back(choice_of(*winner, request.problem));
      }
    }
  }

  std::vector<Choice> legal;
  for (Choice& choice : choices) {
    if (choice.match != Match::none) {
      const Layout layout = lay_out(request.problem, choice.solution);
      if (layout.refusal != nullptr || layout.workspace_bytes > request.workspace_limit) continue;
      if (choice.solution.math() > request.math) continue;
      choice.workspace_bytes = layout.workspace_bytes;
      if (choice.match == Match::predicted) choice.time_us = estimate_us(layout, choice.solution, device_);
    }
    legal.push_back(std::move(choice));
  }
  return legal;
}

/// The winner of the shape with the default `compute` never met the kernels that give up accuracy, so one of
/// those goes before it, if it is predicted to be the fastest.
void Selector::prefer_own_compute(const Request& request, std::vector<Choice>& stored) const {
  if (stored.empty() || stored.front().basis != Basis::like_call ||
      stored.front().winner->problem.compute == request.problem.compute) {
    return;
  }
  std::vector<Choice> predicted = predictor_.rank(request);
  if (!predicted.empty() && predicted.front().solution.compute() != Compute::standard)
    stored.insert(stored.begin(), std::move(predicted.front()));
}

const Evidence* Selector::evidence_with_pick(const Request& request) const {
  const auto found = rows_.find(request.problem);
  for (auto math = static_cast<int>(request.math); found != rows_.end() && math >= 0; --math) {
    const Winner* winner = found->second.winners.at(math);
    if (winner != nullptr && winner->evidence.pick) return &winner->evidence;
  }
  return nullptr;
}

/// A server's n is its count of tokens, which changes with every step.
void Selector::borrow_pick(const Request& request, Choice& choice) const {
  const auto found = tuned_n_.find(with_n(request.problem, 0));
  if (found == tuned_n_.end()) return;
  const int64_t n = request.problem.n;
  const auto above = found->second.lower_bound(n);
  if (above == found->second.begin() || above == found->second.end() || *above == n) return;
  const auto pick_at = [&](int64_t tuned) -> const Evidence* {
    const Problem neighbour = with_n(request.problem, tuned);
    if (std::max(n, tuned) > kPickReach * std::min(n, tuned) || rows_.at(neighbour).pin != nullptr)
      return nullptr;
    return evidence_with_pick({neighbour, request.math});
  };
  const Evidence *smaller = pick_at(*std::prev(above)), *larger = pick_at(*above);
  if (smaller == nullptr || larger == nullptr) return;
  choice.with_pick = larger;
  choice.smaller_with_pick = smaller;
}

Choice Selector::choose_as_stated(const Request& request, const Filter& usable) const {
  std::vector<Choice> stored = stored_choices(request);
  prefer_own_compute(request, stored);
  Choice choice = first_usable(std::move(stored), usable);
  if (choice.basis == Basis::pin) return choice;
  if (choice.match == Match::none) {
    choice = first_usable(predictor_.rank(request), usable);
  } else if (choice.match == Match::predicted && !choice.is_stale()) {
    predict_speedup(request, choice);
  }
  choice.with_pick = evidence_with_pick(request);
  if (choice.with_pick == nullptr) borrow_pick(request, choice);
  return choice;
}

/// Most logs cannot tell that B is A, so a Gram matrix may well have been tuned as any other product.
bool Selector::is_better_known_without_gram(Request request) const {
  const auto is_stored = [](const Choice& choice) {
    return choice.basis == Basis::winner || choice.basis == Basis::pin;
  };
  const Choice own = choose_as_stated(request, {});
  if (is_stored(own)) return false;
  request.problem.gram = false;
  const Choice general = choose_as_stated(request, {});
  return is_stored(general) || own.speedup <= general.speedup;
}

Choice Selector::choose(Request request, const Filter& usable) const {
  request.math = mode_for(request.problem.type, request.math);
  if (request.problem.gram && is_better_known_without_gram(request)) request.problem.gram = false;
  return choose_as_stated(request, usable);
}

Choice Selector::choose_for_any_pointers(const Problem& problem, const Filter& usable) const {
  std::vector<Choice> choices;
  for (const Catalog& catalog : catalogs_) {
    for (const Solution& fallback : catalog.fallbacks) {
      const auto best = best_settings(problem, fallback, device_, 0);
      if (!best) continue;
      Choice choice{.match = Match::predicted, .solution = fallback, .time_us = best->time_us};
      choice.solution.settings = best->settings;
      if (takes_any_pointers(problem, lay_out(problem, choice.solution)))
        choices.push_back(std::move(choice));
    }
  }
  std::ranges::stable_sort(choices, {}, &Choice::time_us);
  return first_usable(std::move(choices), usable);
}

std::string Selector::why_none(const Problem& problem, const Choice& choice) const {
  if (choice.basis == Basis::pin) return "it is pinned to the vendor library";
  if (const auto why = why_unsupported(problem)) return *why;
  Problem tiny = problem;
  tiny.m = tiny.n = tiny.k = 2;
  tiny.batch = 1;
  tiny.groups = std::min<int64_t>(problem.groups, 1);
  for (const Catalog& catalog : catalogs_) {
    for (const Solution& fallback : catalog.fallbacks) {
      if (lay_out(packed(tiny), fallback).refusal != nullptr) continue;
      if (const char* refusal = lay_out(problem, fallback).refusal) {
        return fmt::format("it is too large for the database's kernels ({}); divide it into smaller calls",
                           refusal);
      }
    }
  }
  return fmt::format(
      "the database has no kernel for this operation and type{}; tune such a problem first",
      signature_of(problem).is_plain() ? "" : " with these scales, activation, aux and groups");
}

std::vector<Choice> Selector::predictions(Request request) const {
  request.math = mode_for(request.problem.type, request.math);
  return predictor_.rank(request);
}

}  // namespace gemmsmith
