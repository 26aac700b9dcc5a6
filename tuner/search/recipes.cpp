#include "tuner/search/recipes.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace gemmsmith::tuner {
namespace {

/// On how many shapes something may hang, fault or be wrong. Each may cost a deadline and a new worker.
constexpr size_t kStrikes = 2;

uint64_t hash_of(const std::string& text) { return std::hash<std::string>{}(text); }

bool casts_doubt(Outcome outcome) { return outcome == Outcome::wrong || outcome == Outcome::faulted; }

}  // namespace

uint64_t Recipes::key_of(const Solution& solution) {
  uint64_t key = hash_of(solution.plan);
  for (const auto& [role, kernel] : solution.kernels) key = mixed(key, hash_of(kernel->info.name));
  return key;
}

Recipes::Standing& Recipes::standing_of(const Kernel& kernel) {
  const auto [entry, added] = kernels_.try_emplace(kernel.info.name);
  if (added) entry->second = {.id = lab_.identity(kernel), .number = static_cast<int>(kernels_.size()) - 1};
  return entry->second;
}

int Recipes::intern(const Solution& solution, uint64_t key) {
  const auto [entry, added] = by_key_.try_emplace(key, size());
  if (added) {
    Recipe recipe{solution, solution.math(), standing_of(solution.main_kernel()).number, key};
    for (const auto& [role, kernel] : solution.kernels) {
      recipe.identity = mixed(recipe.identity, hash_of(standing_of(*kernel).id));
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

Solution Recipes::solution(int recipe, const Settings& settings) const {
  Solution solution = recipes_[recipe].solution;
  solution.settings = settings;
  return solution;
}

void Recipes::order(int recipe) {
  if (recipes_[recipe].ordered) return;
  for (Recipe& sibling : recipes_) {
    if (sibling.kernel == recipes_[recipe].kernel && !std::exchange(sibling.ordered, true))
      lab_.order(sibling.solution);
  }
}

void Recipes::learn(int recipe, const Problem& problem, const Trial& trial) {
  recipes_[recipe].solution.kernels = trial.solution.kernels;

  if (!trial.failure) {
    if (trial.error) prove(recipe);
  } else if (!trial.failure->kernel.empty()) {
    ban(trial.failure->kernel);
  } else if (trial.failure->outcome != Outcome::out_of_memory) {
    recipes_[recipe].suspect |= casts_doubt(trial.failure->outcome);
    blame(recipe, problem);
  }
}

void Recipes::recall(int recipe, const Measurement& measurement) {
  if (measurement.outcome == Outcome::timed && measurement.checked) prove(recipe);
  recipes_[recipe].suspect |= casts_doubt(measurement.outcome);
}

void Recipes::prove(int recipe) {
  if (std::exchange(recipes_[recipe].proven, true)) return;
  for (const auto& [role, kernel] : recipes_[recipe].solution.kernels) standing_of(*kernel).proven = true;
}

/// The first of the recipe's kernels that has never been right shares the blame, in all its recipes.
void Recipes::blame(int recipe, const Problem& problem) {
  failed_on_[recipe].insert(problem);
  if (failed_on_[recipe].size() >= kStrikes) recipes_[recipe].banned = true;
  for (const auto& [role, kernel] : recipes_[recipe].solution.kernels) {
    Standing& standing = standing_of(*kernel);
    if (standing.proven) continue;
    standing.failed_on.insert(problem);
    if (standing.failed_on.size() >= kStrikes) ban(kernel->info.name);
    return;
  }
}

void Recipes::ban(const std::string& kernel) {
  if (std::exchange(kernels_.at(kernel).banned, true)) return;
  for (Recipe& recipe : recipes_) {
    for (const auto& [role, member] : recipe.solution.kernels) recipe.banned |= member->info.name == kernel;
  }
}

}  // namespace gemmsmith::tuner
