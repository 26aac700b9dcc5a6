// Picks a solution for a problem from a database's catalogs. Nothing here touches a device or a file.
#pragma once

#include <array>
#include <functional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/layout.h"
#include "runtime/selection/predictor.h"

namespace gemmsmith {

class Store;

/// A winner's solution for `problem`. Its evidence counts only if it was timed on that very problem.
Choice choice_of(const Winner& winner, const Problem& problem);

/// Those whose kernels run on `device`: its own kind's, and the others of its architecture.
std::vector<Catalog> catalogs_for(const Store& store, const DeviceInfo& device);

/// Thread-safe. Problems are canonical and valid.
class Selector {
 public:
  /// Is asked about each choice in turn, until it takes one.
  using Filter = std::function<bool(const Solution&)>;

  /// Catalogs of other kinds of device give predictions only.
  Selector(std::vector<Catalog> catalogs, const DeviceInfo& device);
  Selector(const Selector&) = delete;
  Selector& operator=(const Selector&) = delete;

  /// The problem's pin, else its winner, else its runner-up, else the best prediction.
  [[nodiscard]] Choice choose(Request request, const Filter& usable = {}) const;
  /// The fastest fallback that takes any pointers, with no workspace.
  [[nodiscard]] Choice choose_for_any_pointers(const Problem& problem, const Filter& usable = {}) const;
  /// Every legal solution, as `choose` would rank them for a problem with no pin or winner.
  [[nodiscard]] std::vector<Choice> predictions(Request request) const;
  /// For a choice whose match is none.
  [[nodiscard]] std::string why_none(const Problem& problem, const Choice& choice) const;

  [[nodiscard]] const std::vector<Catalog>& catalogs() const { return catalogs_; }

 private:
  /// What this kind of device holds for one problem.
  struct Rows {
    const Pin* pin = nullptr;
    std::array<const Winner*, kAll<Math>.size()> winners{}, runners_up{};  ///< By Math.
  };

  [[nodiscard]] Choice choose_as_stated(const Request& request, const Filter& usable) const;
  [[nodiscard]] bool is_better_known_without_gram(Request request) const;
  [[nodiscard]] std::vector<Choice> stored_choices(const Request& request) const;
  void prefer_own_compute(const Request& request, std::vector<Choice>& stored) const;
  [[nodiscard]] const Evidence* evidence_with_pick(const Request& request) const;
  void borrow_pick(const Request& request, Choice& choice) const;
  void predict_speedup(const Request& request, Choice& choice) const;

  std::vector<Catalog> catalogs_;
  DeviceInfo device_;
  std::unordered_map<Problem, Rows, ProblemHash> rows_;
  /// Each n that was timed against the vendor, by the rest of its problem.
  std::unordered_map<Problem, std::set<int64_t>, ProblemHash> tuned_n_;
  Predictor predictor_;
};

/// Whether the layout asks for no workspace, no particular beta, and no more alignment than an element has.
bool takes_any_pointers(const Problem& problem, const Layout& layout);

}  // namespace gemmsmith
