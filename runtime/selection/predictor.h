// Solutions for problems that have no winner of their own.
#pragma once

#include <array>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "runtime/selection/choice.h"
#include "runtime/selection/neighbours.h"

namespace gemmsmith {

/// Ranks the kernels of a database by the cost model, corrected by what was measured on nearby problems.
/// The catalogs must outlive it. Thread-safe.
class Predictor {
 public:
  Predictor(const std::vector<Catalog>& catalogs, DeviceInfo device);

  /// Legal solutions, fastest first, with settings for this problem.
  [[nodiscard]] std::vector<Choice> rank(const Request& request) const;

 private:
  /// A plan and its kernels, whatever the settings.
  struct Recipe {
    const Solution* solution;
    bool has_won = false;
    bool checked_here = false;
  };
  /// A recipe's number, and settings with the tile order left out. The model errs differently for each
  /// split-K, so each is judged apart.
  using Variant = std::pair<size_t, Settings>;
  /// A winner that was timed. A Neighbour's id is its place in `wins_`.
  struct Win {
    const Winner* winner;
    const DeviceInfo* device;
    Variant variant;
  };
  /// The wins that count in one math mode.
  struct Indexes {
    NeighbourIndex all;
    std::map<size_t, NeighbourIndex> by_recipe;
    std::map<Variant, NeighbourIndex> by_variant;
    std::map<Problem, NeighbourIndex> by_kind_of_call;  ///< Only those checked on this kind of device.
  };
  /// A legal way to run the requested problem.
  struct Option {
    Variant variant;
    Choice choice;  ///< With the time of the uncorrected model.
  };

  void index_wins(Math math);
  [[nodiscard]] const Indexes& indexes(Math math) const { return indexes_.at(static_cast<size_t>(math)); }
  [[nodiscard]] std::vector<Option> legal_options(const Request& request, const Position& position) const;
  [[nodiscard]] double correction(const Option& option, std::span<const Neighbour> nearest,
                                  std::span<const Neighbour> own_wins) const;
  [[nodiscard]] std::vector<Neighbour> bracket(const Problem& problem,
                                               const std::vector<Neighbour>& nearest) const;
  [[nodiscard]] std::vector<const Winner*> witnesses(const Request& request, const Position& position,
                                                     const std::vector<Option>& legal) const;

  DeviceInfo device_;
  std::vector<Win> wins_;
  std::vector<Recipe> recipes_;
  std::array<Indexes, kAll<Math>.size()> indexes_;
};

}  // namespace gemmsmith
