#include "tuner/search/recipes.h"

#include <algorithm>
#include <utility>

namespace gemmsmith::tuner {
namespace {

/// A recipe or kernel is banned once it hangs, faults or is wrong on this many shapes. Each may cost a
/// deadline and a new worker.
constexpr size_t kMostFailures = 2;

uint64_t hash_of(const std::string& text) { return std::hash<std::string>{}(text); }

bool casts_doubt(Outcome outcome) { return outcome == Outcome::wrong || outcome == Outcome::faulted; }

}  // namespace

uint64_t Recipes::key_of(const Solution& solution) {
  uint64_t key = hash_of(solution.plan);
  for (const auto& [role, kernel] : solution.kernels) key = mixed(key, hash_of(kernel->info.name));
  return key;
}

Recipes::KernelState& Recipes::state_of(const Kernel& kernel) {
  const auto [entry, added] = kernels_.try_emplace(kernel.info.name);
  if (added) entry->second = {.id = lab_.identity(kernel), .number = static_cast<int>(kernels_.size()) - 1};
  return entry->second;
}

int Recipes::intern(const Solution& solution, uint64_t key) {
  const auto [entry, added] = by_key_.try_emplace(key, size());
  if (added) {
    Recipe recipe{solution, solution.math(), state_of(solution.main_kernel()).number, key};
    for (const auto& [role, kernel] : solution.kernels) {
      recipe.identity = mixed(recipe.identity, hash_of(state_of(*kernel).id));
    }
    recipes_.push_back(std::move(recipe));
  }
  return entry->second;
}

int Recipes::matching(const Solution& stored) const {
  const auto found = by_key_.find(key_of(stored));
  const auto unchanged = [this](const auto& entry) {
    return kernels_.at(entry.second->info.name).id == entry.second->id;
  };
  return found != by_key_.end() && std::ranges::all_of(stored.kernels, unchanged) ? found->second : -1;
}

void Recipes::request(int recipe) {
  if (recipes_[recipe].requested) return;
  for (Recipe& sibling : recipes_) {
    if (sibling.kernel == recipes_[recipe].kernel && !std::exchange(sibling.requested, true))
      lab_.request(sibling.solution);
  }
}

void Recipes::learn(int recipe, const Problem& problem, const Trial& trial) {
  recipes_[recipe].solution.kernels = trial.solution.kernels;

  if (!trial.failure) {
    if (trial.error) note_passed(recipe);
  } else if (!trial.failure->kernel.empty()) {
    ban(trial.failure->kernel);
  } else if (trial.failure->outcome != Outcome::out_of_memory) {
    recipes_[recipe].suspect |= casts_doubt(trial.failure->outcome);
    blame(recipe, problem);
  }
}

void Recipes::recall(int recipe, const Measurement& measurement) {
  if (measurement.outcome == Outcome::timed && measurement.checked) note_passed(recipe);
  recipes_[recipe].suspect |= casts_doubt(measurement.outcome);
}

void Recipes::note_passed(int recipe) {
  if (std::exchange(recipes_[recipe].passed_check, true)) return;
  for (const auto& [role, kernel] : recipes_[recipe].solution.kernels) state_of(*kernel).passed_check = true;
}

/// The first of the recipe's kernels that has never been right shares the blame, in all its recipes.
void Recipes::blame(int recipe, const Problem& problem) {
  recipes_[recipe].failed_on.insert(problem);
  if (recipes_[recipe].failed_on.size() >= kMostFailures) recipes_[recipe].banned = true;
  for (const auto& [role, kernel] : recipes_[recipe].solution.kernels) {
    KernelState& state = state_of(*kernel);
    if (state.passed_check) continue;
    state.failed_on.insert(problem);
    if (state.failed_on.size() >= kMostFailures) ban(kernel->info.name);
    return;
  }
}

void Recipes::ban(const std::string& kernel) {
  for (Recipe& recipe : recipes_) {
    for (const auto& [role, member] : recipe.solution.kernels) recipe.banned |= member->info.name == kernel;
  }
}

}  // namespace gemmsmith::tuner
