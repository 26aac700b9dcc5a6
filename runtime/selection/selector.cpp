#include "runtime/selection/selector.h"

#include <algorithm>
#include <cstdlib>

#include "runtime/cost_model.h"
#include "solutiondb/store.h"

namespace gemmsmith {
namespace {

Request with_effective_math(Request request) {
  if (!can_split(request.problem.type)) request.math = Math::ieee;
  return request;
}

Choice first_usable(std::vector<Choice> choices, const Selector::Filter& usable) {
  for (Choice& choice : choices) {
    if (choice.match == Match::none || !usable || usable(choice.solution)) return std::move(choice);
  }
  return {};
}

Choice choice_of(const Winner& winner) {
  const Evidence& evidence = winner.evidence;
  const bool compared = winner.measured && evidence.vendor_us && evidence.time_us > 0;
  return {.match = winner.measured ? Match::exact : Match::predicted,
          .basis = Basis::winner,
          .solution = winner.solution,
          .time_us = evidence.time_us,
          .speedup = compared ? std::optional(*evidence.vendor_us / evidence.time_us) : std::nullopt,
          .winner = &winner};
}

/// A pin has evidence only if it names a winner.
Choice choice_of(const Pin& pin, const std::array<const Winner*, 2>& winners) {
  if (!pin.solution) return {.match = Match::none, .basis = Basis::pin};
  Choice choice{.match = Match::predicted, .solution = *pin.solution};
  for (const Winner* winner : winners) {
    if (winner != nullptr && winner->solution.name() == pin.solution->name()) choice = choice_of(*winner);
  }
  choice.basis = Basis::pin;
  return choice;
}

}  // namespace

bool runs_code_of(std::string_view arch, std::string_view other) {
  // Each level of x86-64 includes the ones below.
  if (arch.starts_with("x86-64-v") && other.starts_with("x86-64-v")) return other <= arch;
  return other == arch;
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
  return layout.workspace_bytes == 0 &&
         std::ranges::equal(layout.alignment, std::array{in, in, out, out}, std::less_equal());
}

Selector::Selector(std::vector<Catalog> catalogs, const DeviceInfo& device)
    : catalogs_(std::move(catalogs)), device_(device), predictor_(device) {
  for (const Catalog& catalog : catalogs_) {
    for (const Winner& winner : catalog.winners) predictor_.add_winner(winner, catalog.device);
    for (const Solution& fallback : catalog.fallbacks) predictor_.add_fallback(fallback);
    if (!catalog.device.same_kind(device)) continue;
    for (const Pin& pin : catalog.pins) rows_[pin.problem].pin = &pin;
    for (const Winner& winner : catalog.winners) {
      rows_[winner.problem].winners.at(static_cast<size_t>(winner.math)) = &winner;
    }
  }
}

std::optional<double> Selector::predicted_speedup(const Request& request, const Solution& solution) const {
  for (const Choice& choice : predictor_.rank(request)) {
    if (choice.solution.plan == solution.plan && choice.solution.kernels == solution.kernels)
      return choice.speedup;
  }
  return std::nullopt;
}

/// The legal ones among the problem's own rows and those for the other kind of beta, most wanted first.
std::vector<Choice> Selector::stored_choices(const Request& request) const {
  Problem other_beta = request.problem;
  other_beta.beta_zero = !other_beta.beta_zero;
  std::vector<Choice> choices;
  for (const Problem& problem : {request.problem, other_beta}) {
    const auto found = rows_.find(problem);
    if (found == rows_.end()) continue;
    const auto& [pin, winners] = found->second;
    if (pin != nullptr) choices.push_back(choice_of(*pin, winners));
    for (const Math math : {Math::split, Math::ieee}) {
      const Winner* winner = winners.at(static_cast<size_t>(math));
      if (winner != nullptr && math <= request.math) choices.push_back(choice_of(*winner));
    }
  }

  std::vector<Choice> legal;
  for (Choice& choice : choices) {
    if (choice.match != Match::none) {
      const Layout layout = lay_out(request.problem, choice.solution);
      if (layout.refusal != nullptr || layout.workspace_bytes > request.workspace_limit) continue;
      if (choice.solution.math() > request.math) continue;
      choice.workspace_bytes = layout.workspace_bytes;
      if (choice.match == Match::predicted) {
        choice.time_us = estimate_us(layout, choice.solution, device_);
        if (choice.basis != Basis::pin) choice.speedup = predicted_speedup(request, choice.solution);
      }
    }
    legal.push_back(std::move(choice));
  }
  return legal;
}

Choice Selector::choose(Request request, const Filter& usable) const {
  request = with_effective_math(request);
  Choice stored = first_usable(stored_choices(request), usable);
  if (stored.match != Match::none || stored.basis == Basis::pin) return stored;
  return first_usable(predictor_.rank(request), usable);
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

std::vector<Choice> Selector::predictions(Request request) const {
  return predictor_.rank(with_effective_math(request));
}

}  // namespace gemmsmith
