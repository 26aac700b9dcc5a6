#include "tuner/upkeep/pinning.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "codegen/generator.h"
#include "problems/support.h"
#include "runtime/cost_model.h"
#include "tuner/candidates.h"

namespace gemmsmith {

Pinner::Pinner(std::string name, const std::vector<Catalog>& catalogs, DeviceInfo device, const Store* store)
    : name_(std::move(name)), device_(std::move(device)), store_(store) {
  try {
    successor_ = kernel_named(name_, architecture(device_.arch))->info.name;
  } catch (const InputError&) {
    successor_ = name_;  // It may still be stored.
  }
  for (const Catalog& catalog : catalogs) {
    for (const Winner& winner : catalog.winners) {
      if (!is_named(winner.solution)) continue;
      served_.emplace(winner.solution.name(), winner.solution);
      if (catalog.device.same_kind(device_)) winners_.emplace(winner.problem, winner.solution);
    }
    for (const Solution& fallback : catalog.fallbacks) {
      if (is_named(fallback)) served_.emplace(fallback.name(), fallback);
    }
  }
}

std::optional<Solution> Pinner::solution_for(const Problem& problem) {
  if (why_unsupported(problem)) return std::nullopt;
  std::optional<Solution> trial = fastest_trial(problem);
  if (const auto winner = winners_.find(problem); winner != winners_.end()) return winner->second;
  if (trial) {
    trial = compiled(*trial);  // Today's kernels may accept less than those that were tried.
    if (lay_out(problem, *trial).refusal == nullptr) return trial;
  }
  if (std::optional<Solution> served = fastest_served(problem)) return served;
  for (const Candidate& candidate : candidates_for(problem, kAll<Math>.back(), device_).ranked) {
    if (is_named(candidate.solution)) return compiled(candidate.solution);
  }
  return std::nullopt;
}

bool Pinner::is_named(const Solution& solution) const {
  const std::string& kernel = solution.main_kernel().info.name;
  return kernel == name_ || kernel == successor_ || solution.name() == name_;
}

std::optional<Solution> Pinner::fastest_trial(const Problem& problem) const {
  std::optional<Solution> fastest;
  if (store_ == nullptr) return fastest;
  for (const Measurement& trial : store_->measurements(device_, problem)) {
    if (!is_named(trial.solution)) continue;
    if (trial.outcome == Outcome::wrong || trial.outcome == Outcome::faulted ||
        trial.outcome == Outcome::timed_out) {
      throw InputError(fmt::format("{} was tried on {}, with the outcome \"{}\"; pin another kernel", name_,
                                   describe(problem), name_of(trial.outcome)));
    }
    if (trial.outcome == Outcome::timed && !fastest) fastest = trial.solution;
  }
  return fastest;
}

std::optional<Solution> Pinner::fastest_served(const Problem& problem) const {
  std::optional<Solution> fastest;
  double least_us = HUGE_VAL;
  for (const auto& [name, solution] : served_) {
    const bool settings_given = name == name_ && solution.settings != Settings{};
    if (settings_given && lay_out(problem, solution).refusal == nullptr) return solution;
    const auto best = best_settings(problem, solution, device_, SIZE_MAX);
    if (!best || best->time_us >= least_us) continue;
    least_us = best->time_us;
    fastest = {solution.plan, solution.kernels, best->settings};
  }
  return fastest;
}

Solution Pinner::compiled(Solution solution) {
  const Architecture& arch = architecture(device_.arch);
  for (auto& [role, kernel] : solution.kernels) {
    const KernelPtr stored = store_ != nullptr ? store_->with_code(*kernel) : nullptr;
    const bool has_code = stored && !stored->code.empty();
    if (!has_code && !compiler_) compiler_ = std::make_unique<Compiler>(arch);
    kernel = has_code ? stored : compiler_->compile(kernel_named(kernel->info.name, arch));
  }
  return solution;
}

void pin_kernel(const std::string& name, Math math, const std::vector<WorkloadEntry>& entries,
                const DeviceInfo& device, std::vector<Catalog>& catalogs) {
  Pinner pinner(name, catalogs, device);
  std::vector<Pin> pins;
  std::optional<Math> needed;
  for (const WorkloadEntry& entry : entries) {
    const Pin& pin = pins.emplace_back(Pin{entry.problem, pinner.solution_for(entry.problem)});
    if (pin.solution) needed = pin.solution->math();
  }
  if (!needed) {
    kernel_named(name, architecture(device.arch));  // A wrong name gets its own message.
    throw InputError(fmt::format(
        "--kernel: {} can run none of these problems; `gemmsmith tune --dry-run` lists the kernels that can",
        name));
  }
  if (*needed > math)
    throw InputError(fmt::format("--kernel: {} multiplies {}; add --math {}", name,
                                 needed == Math::split ? "pieces" : "residues", name_of(*needed)));
  for (Catalog& catalog : catalogs) catalog.pins.clear();
  auto own = std::ranges::find_if(catalogs,
                                  [&](const Catalog& catalog) { return catalog.device.same_kind(device); });
  if (own == catalogs.end()) own = catalogs.insert(own, {device});
  own->pins = std::move(pins);
}

}  // namespace gemmsmith
