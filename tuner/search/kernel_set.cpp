// The phases that choose a set of kernels: from forecasts, from measurements, or from both.
#include <algorithm>
#include <cmath>
#include <functional>

#include "tuner/search/comparison.h"
#include "tuner/search/phases.h"

namespace gemmsmith::tuner {
namespace {

/// Each pass may change the set: timings replace forecasts, and confirming a winner refines its time.
constexpr int kTimingPasses = 5, kConfirmingPasses = 4;
/// A signature with no more shapes than this needs few kernels at the worst.
constexpr size_t kFewShapes = 32;

/// One shape in one math mode, and then what a cover gives it.
struct Assignment {
  Shape* shape;
  Math math;
  CoverOption option;
};

/// The items of a set cover, and the shape and math mode of each.
class CoverInput {
 public:
  explicit CoverInput(size_t max_kernels) : max_kernels_(max_kernels) {}

  /// Keeps each kernel's fastest option, but the present winner's even if another setting is a little faster.
  void add(Shape& shape, Math math, std::vector<CoverOption> options) {
    if (options.empty()) return;
    const int current = shape.up_to_date(math) ? shape.incumbent[math]->candidate : -1;
    std::ranges::stable_sort(options, {}, [&](const CoverOption& option) {
      return option.candidate == current ? option.time_us * (1 - kWorkloadTolerance) : option.time_us;
    });
    std::set<int> seen;
    std::erase_if(options, [&seen](const CoverOption& option) { return !seen.insert(option.kernel).second; });
    std::ranges::stable_sort(options, {}, &CoverOption::time_us);

    CoverItem item{std::move(options)};
    const auto kept = std::ranges::find(item.options, current, &CoverOption::candidate);
    if (kept != item.options.end()) {
      item.incumbent = static_cast<int>(kept - item.options.begin());
      // A shape that another workload shares is not slowed for the sake of this one's small set.
      if (shape.shared && max_kernels_ == 0) item.options.erase(kept + 1, item.options.end());
    }
    // Each math mode counts as a workload of its own.
    for (const auto& [workload, calls] : shape.calls)
      item.calls[static_cast<int>(kAll<Math>.size()) * workload + static_cast<int>(math)] = calls;
    items.push_back(std::move(item));
    owners.push_back({&shape, math});
  }

  /// Starts from `kernels`, and leaves the cover's there.
  std::vector<Assignment> assign(std::set<int>& kernels) const {
    const Cover chosen = cover(max_kernels_ == 0 ? with_rare_signatures() : items, kernels, max_kernels_);
    kernels = chosen.kernels;
    std::vector<Assignment> assigned = owners;
    for (size_t i = 0; i < owners.size(); ++i) assigned[i].option = chosen.assigned[i];
    return assigned;
  }

  std::vector<CoverItem> items;
  std::vector<Assignment> owners;

 private:
  /// Each signature that is not plain and has few shapes is a workload of its own too, in which all shapes
  /// weigh alike. Otherwise its light shapes would lose up to the shape tolerance to save a kernel or two.
  [[nodiscard]] std::vector<CoverItem> with_rare_signatures() const {
    std::map<std::pair<Signature, Math>, std::vector<size_t>> by_signature;
    for (size_t i = 0; i < owners.size(); ++i) {
      const Signature signature = signature_of(owners[i].shape->problem);
      if (!signature.is_plain()) by_signature[{signature, owners[i].math}].push_back(i);
    }
    std::vector<CoverItem> all = items;
    int workload = 0;  // The real ones count upwards.
    for (const auto& [kind, members] : by_signature) {
      if (members.size() > kFewShapes) continue;
      --workload;
      for (const size_t i : members) all[i].calls[workload] = 1 / all[i].options.front().time_us;
    }
    return all;
  }

  size_t max_kernels_;
};

std::vector<CoverOption> forecast_options(const Search& search, const Shape& shape, Math math,
                                          const RecipeFilter& wanted) {
  const auto usable = [&](const Recipe& recipe) { return wanted(recipe) && !recipe.suspect; };
  std::vector<CoverOption> options;
  for (const Forecast& forecast : search.expect(shape, math, usable)) {
    options.push_back(
        {search.recipe(shape, forecast.candidate).kernel, forecast.candidate, std::exp(forecast.mean)});
  }
  return options;
}

/// Of the shapes with a measured winner. `untimed_kernels` are options even where they have not been timed,
/// at their forecast plus a share of `doubt`, but never below the best that was timed.
CoverInput measured_input(Search& search, const std::set<int>& untimed_kernels = {}, double doubt = 0) {
  const auto may_stand_in = [&](const Recipe& recipe) {
    return recipe.passed_check && untimed_kernels.contains(recipe.kernel);
  };
  CoverInput input(search.goals.max_kernels);
  for (Shape& shape : search.shapes) {
    for (const Math math : shape.modes) {
      if (shape.unusable || !shape.up_to_date(math)) continue;
      std::vector<CoverOption> options;
      for (const int candidate : shape.ranking(math, search.recipes)) {
        options.push_back({search.recipe(shape, candidate).kernel, candidate, shape.time_us(candidate)});
      }
      if (!options.empty() && !untimed_kernels.empty()) {
        const double best_us = options.front().time_us;
        for (CoverOption& option : forecast_options(search, shape, math, may_stand_in)) {
          option.time_us = std::max(option.time_us, best_us) * (1 + doubt);
          if (!shape.results.contains(option.candidate)) options.push_back(option);
        }
      }
      if (!options.empty() && search.goals.max_kernels == 0) {
        const double best_us = options.front().time_us,
                     tolerance = shape.tolerance(shape.incumbent[math], best_us);
        // The cover itself keeps to the usual tolerance.
        std::erase_if(options, [&](const CoverOption& option) {
          return tolerance < kShapeTolerance && option.time_us > best_us * (1 + tolerance);
        });
      }
      input.add(shape, math, std::move(options));
    }
  }
  return input;
}

/// Calls `work` for each shape that the cover assigns a candidate for which `needs_work`. Returns whether any
/// does.
bool revisit(Search& search, const std::vector<Assignment>& assigned, const std::string& phase,
             const std::function<bool(const Shape&, Math, int candidate)>& needs_work,
             const std::function<void(const SearchThread&, Shape&, const Finalists&)>& work) {
  std::map<Shape*, Finalists> finalists;
  for (const auto& [shape, math, option] : assigned) {
    if (needs_work(*shape, math, option.candidate)) finalists[shape][math] = option.candidate;
  }
  std::vector<Shape*> shapes;
  shapes.reserve(finalists.size());
  for (const auto& [shape, candidates] : finalists) shapes.push_back(shape);
  for_each_shape(search, shapes, {phase}, [&](const SearchThread& thread, Shape& shape) {
    work(thread, shape, finalists.at(&shape));
  });
  return !shapes.empty();
}

/// Times winning kernels on further shapes, where forecasts say that they could replace others. Returns the
/// set.
std::set<int> time_substitutes(Search& search) {
  const std::set<int> winning = winning_kernels(search);
  std::set<int> kernels = winning;
  for (int pass = 1; pass <= kTimingPasses && search.goals.budget.left() > 0; ++pass) {
    const auto assigned = measured_input(search, winning, 0.003 * pass).assign(kernels);
    const auto untimed = [](const Shape& shape, Math, int candidate) {
      return !shape.results.contains(candidate);
    };
    const auto time = [](const SearchThread& thread, Shape& shape, const Finalists& finalists) {
      std::set<int> candidates;
      for (const auto& candidate : finalists.values) {
        if (candidate) candidates.insert(*candidate);
      }
      screen(thread, shape, candidates);
    };
    if (!revisit(search, assigned, "choosing the kernel set", untimed, time)) break;
  }
  return kernels;
}

/// Each shape takes its options from the first of the filters that leaves it any.
CoverInput predicted_input(Search& search, const std::vector<RecipeFilter>& filters, bool with_measured) {
  CoverInput input(search.goals.max_kernels);
  for (Shape& shape : search.shapes) {
    for (const Math math : shape.modes) {
      // An imported winner's timings, though stale, are better evidence than a forecast.
      const auto& incumbent = shape.incumbent[math];
      if (!with_measured && incumbent && (incumbent->measured || incumbent->evidence.vendor_us)) continue;
      std::vector<CoverOption> options;
      for (const RecipeFilter& wanted : filters) {
        if (options.empty()) options = forecast_options(search, shape, math, wanted);
      }
      input.add(shape, math, std::move(options));
    }
  }
  return input;
}

/// Compiles what the cover assigns. Returns whether all of it is fit to serve.
bool build_assigned(Search& search, const std::vector<Assignment>& assigned) {
  std::map<int, const Shape*> first_user;
  for (const auto& [shape, math, option] : assigned) {
    const int recipe = shape->candidates[option.candidate].recipe;
    if (first_user.try_emplace(recipe, shape).second) search.recipes.request(recipe);
  }
  Findings failures;
  for (int done = 0; const auto& [recipe, shape] : first_user) {
    search.lab.show({"compiling", done++, static_cast<int>(first_user.size())});
    const Problem& problem = shape->problem;
    const Trial trial = search.lab.build(search.recipes[recipe].solution);
    search.recipes.learn(recipe, problem, trial);
    if (trial.failure)
      failures.measurements.push_back(failure_row(search.lab, problem, trial.solution, *trial.failure));
  }
  const bool fit = failures.measurements.empty();
  search.lab.record(std::move(failures));
  return fit;
}

}  // namespace

std::set<int> winning_kernels(const Search& search) {
  std::set<int> kernels;
  for (const Shape& shape : search.shapes) {
    for (const auto& incumbent : shape.incumbent.values) {
      if (incumbent && incumbent->up_to_date)
        kernels.insert(search.recipe(shape, incumbent->candidate).kernel);
    }
  }
  return kernels;
}

void guess_kernel_set(Search& search) {
  predicted_input(search, {&Recipe::requested}, true).assign(search.likely_kernels);
}

void shrink_kernel_set(Search& search) {
  std::set<int> kernels = winning_kernels(search);
  const size_t limit = search.goals.max_kernels;
  // With nothing new, the set that an earlier run chose stands.
  if (search.trials > 0 || (limit != 0 && kernels.size() > limit)) kernels = time_substitutes(search);
  for (int pass = 0; pass < kConfirmingPasses && search.goals.budget.left() > 0; ++pass) {
    const auto assigned = measured_input(search).assign(kernels);
    const auto changes = [](const Shape& shape, Math math, int candidate) {
      return shape.incumbent[math]->candidate != candidate;
    };
    if (!revisit(search, assigned, "confirming the kernel set", changes, replace_winners)) break;
  }
}

void predict_winners(Search& search, bool compile) {
  std::set<int> kernels = compile ? search.likely_kernels : winning_kernels(search);
  const auto wanted = [&](const Recipe& recipe) {
    return compile || (recipe.passed_check && kernels.contains(recipe.kernel));
  };
  const auto spare = [&](const Recipe& recipe) {
    return recipe.passed_check && search.goals.max_kernels == 0;
  };
  for (;;) {
    std::set<int> chosen = kernels;
    const auto assigned = predicted_input(search, {wanted, spare}, false).assign(chosen);
    if (compile) kernels = chosen;
    if (!build_assigned(search, assigned)) continue;

    Findings findings;
    for (const auto& [shape, math, option] : assigned) {
      const Evidence evidence{
          .time_us = option.time_us, .date = current_date(), .versions = search.lab.facilities().versions};
      shape->incumbent[math] = {option.candidate, evidence};
      findings.winners.push_back(search.winner(*shape, math, *shape->incumbent[math]));
    }
    return search.lab.record(std::move(findings));
  }
}

Loss loss_of_winners(Search& search) {
  const CoverInput input = measured_input(search);
  std::vector<double> times_us;
  for (size_t i = 0; i < input.owners.size(); ++i) {
    const Shape& shape = *input.owners[i].shape;
    const int winner = shape.incumbent[input.owners[i].math]->candidate;
    times_us.push_back(shape.results.contains(winner) ? shape.time_us(winner)
                                                      : input.items[i].options.front().time_us);
  }
  return loss_of(input.items, times_us);
}

}  // namespace gemmsmith::tuner
