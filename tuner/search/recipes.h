// A recipe is a solution without its run-time settings: a plan and its kernels. It is what gets compiled.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "tuner/search/lab.h"

namespace gemmsmith::tuner {

struct Recipe {
  Solution solution;
  Math math = Math::ieee;
  int kernel = 0;          ///< Numbers its main kernel, which several recipes may share.
  uint64_t identity = 0;   ///< Changes with the code of any of its kernels.
  bool requested = false;  ///< It is compiled, or will be soon.
  bool passed_check = false;
  bool suspect = false;  ///< It was wrong or faulted on some shape, so it is served only for want of another.
  bool banned = false;   ///< It is tried no more.
  std::set<Problem> failed_on;
};

using RecipeFilter = std::function<bool(const Recipe&)>;

/// Mixes `value` into `hash`.
constexpr uint64_t mixed(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ (hash >> 29);
}

class Recipes {
 public:
  explicit Recipes(Lab& lab) : lab_(lab) {}

  /// Equal for solutions with the same plan and kernel names.
  static uint64_t key_of(const Solution& solution);

  /// The number of the solution's recipe, which is added if it is new.
  int intern(const Solution& solution, uint64_t key);
  /// The recipe with the very code that a stored solution had; -1 if there is none.
  [[nodiscard]] int matching(const Solution& stored) const;

  [[nodiscard]] int size() const { return static_cast<int>(recipes_.size()); }
  [[nodiscard]] const Recipe& operator[](int recipe) const { return recipes_[recipe]; }

  /// Starts compiling it, and all recipes that share its main kernel, as the other kernels are few.
  void request(int recipe);
  /// Takes the compiled kernels from a trial, and notes whether the recipe passed or failed.
  void learn(int recipe, const Problem& problem, const Trial& trial);
  /// The same for a trial of an earlier run.
  void recall(int recipe, const Measurement& measurement);

 private:
  struct KernelState {
    std::string id;
    int number = 0;
    bool passed_check = false;
    std::set<Problem> failed_on;
  };

  KernelState& state_of(const Kernel& kernel);
  void note_passed(int recipe);
  void blame(int recipe, const Problem& problem);
  void ban(const std::string& kernel);

  Lab& lab_;
  std::vector<Recipe> recipes_;
  std::unordered_map<uint64_t, int> by_key_;
  std::map<std::string, KernelState> kernels_;
};

}  // namespace gemmsmith::tuner
