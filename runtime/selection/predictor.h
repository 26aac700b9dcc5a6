// Solutions for problems that have no winner of their own.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "runtime/selection/choice.h"

namespace gemmsmith {

/// Ranks the kernels of a database by the cost model, corrected by what was measured on nearby problems.
/// Whatever is added must outlive it. Its const members are thread-safe.
class Predictor {
 public:
  explicit Predictor(DeviceInfo device) : device_(std::move(device)) {}

  void add_winner(const Winner& winner, const DeviceInfo& tuned_on);
  void add_fallback(const Solution& solution) { recipe_of(solution); }

  /// Legal solutions, fastest first, with settings for this problem.
  [[nodiscard]] std::vector<Choice> rank(const Request& request) const;

 private:
  /// A plan and its kernels, whatever the settings.
  struct Recipe {
    const Solution* solution;
    bool has_won = false;
    bool checked_here = false;
  };
  struct Known {
    const Winner* winner;
    const DeviceInfo* device;
    size_t recipe;
    std::array<float, 4> place;  ///< log2 of m, n, k and batch.
    bool measured_here;
  };
  struct Neighbour {
    const Known* known;
    double distance;
  };
  /// The measured winners of a request's operation and types, nearest first.
  struct Surroundings {
    std::vector<Neighbour> nearest;
    std::vector<std::vector<Neighbour>> wins;  ///< Of each recipe, however far.
  };
  /// A recipe with settings. The model errs differently for each split of K, so each is judged apart.
  struct Candidate {
    size_t recipe;
    Solution solution;
    double model_us;

    [[nodiscard]] bool won_at(const Neighbour& neighbour) const;
  };

  size_t recipe_of(const Solution& solution);
  [[nodiscard]] Surroundings surroundings_of(const Request& request) const;
  [[nodiscard]] std::vector<Candidate> legal_candidates(const Request& request,
                                                        const Surroundings& around) const;
  static double correction(const Candidate& candidate, const Surroundings& around);
  static std::optional<double> least_speedup(const std::vector<Neighbour>& nearest,
                                             const std::vector<Candidate>& legal);

  DeviceInfo device_;
  std::vector<Known> known_;
  std::vector<Recipe> recipes_;
  std::map<std::pair<std::string, std::map<Role, KernelPtr>>, size_t> recipe_numbers_;
};

}  // namespace gemmsmith
