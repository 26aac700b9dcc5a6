#include "tuner/candidates.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "codegen/family.h"
#include "codegen/generator.h"
#include "problems/support.h"
#include "runtime/cost_model.h"
#include "runtime/plans/mirror.h"
#include "runtime/plans/plans.h"
#include "runtime/plans/product.h"
#include "solutiondb/fields.h"
#include "tuner/plans/plans.h"

namespace gemmsmith {
namespace {

std::optional<std::string> value_of(const std::string& key, const Solution& solution) {
  const KernelInfo& kernel = solution.main_kernel().info;
  if (key == "family") return kernel.name.substr(0, kernel.name.find('_'));
  if (key == "plan") return solution.plan.substr(0, solution.plan.find('.'));
  std::optional<std::string> setting;
  each_field(solution.settings, [&](std::string_view name, int value) {
    if (name == key) setting = std::to_string(value);
  });
  for (const auto& [role, used] : solution.kernels) {
    if (role != Role::gemm && role != Role::solve) continue;
    for (const auto& [name, value] : used->info.parameters) {
      if (name == key) return std::to_string(value);
    }
  }
  return setting;
}

bool allows(const Restriction& restriction, const Solution& solution) {
  return std::ranges::all_of(restriction, [&solution](const auto& rule) {
    const auto value = value_of(rule.first, solution);
    return value && std::ranges::count(rule.second, *value) != 0;
  });
}

static_assert(std::ranges::count(kAll<Op>, false, is_product) == 1, "what is no product is taken for a TRSM");

/// Where a plan halves a triangle, residues join the best of its `native` candidates.
std::vector<Solution> emulating(const Problem& problem, const DeviceInfo& device,
                                const std::vector<Candidate>& native) {
  const Candidate* best = nullptr;
  for (const Candidate& candidate : native) {
    const Solution& solution = candidate.solution;
    const bool halves =
        (solution.plan == kTrsmPlan || solution.plan == kTrmmPlan) && solution.has(Role::gemm);
    if (halves && (best == nullptr || candidate.estimate_us < best->estimate_us)) best = &candidate;
  }
  return best == nullptr ? residue_offers(problem, device)
                         : with_residue_updates(problem, best->solution, device);
}

/// Those that compute one triangle of a Gram matrix, and mirror it.
std::vector<Candidate> mirroring(const Problem& problem, Math math, const DeviceInfo& device,
                                 const Restriction& restriction) {
  const Problem triangle = lower_triangle_of(problem);
  const KernelPtr mirror =
      kernel_space(architecture(device.arch), Role::mirror, signature_of(triangle)).kernels.at(0);
  std::vector<Candidate> candidates;
  for (Candidate& candidate : candidates_for(triangle, math, device, restriction).ranked) {
    Solution& solution = candidate.solution;
    solution.kernels[Role::mirror] = mirror;
    const Layout layout = lay_out(problem, solution);
    if (layout.refusal == nullptr) candidates.push_back({solution, estimate_us(layout, solution, device)});
  }
  return candidates;
}

/// Adds one candidate for each sensible setting: the alternative that the cost model likes best.
void add_candidates(const Problem& problem, Alternatives alternatives, const DeviceInfo& device,
                    const Filter& allowed, Candidates& result) {
  for (const Settings& settings : sensible_settings(problem, alternatives.front(), device)) {
    const Solution* best = nullptr;
    const char* refusal = nullptr;
    double best_us = 0;
    for (Solution& solution : alternatives) {
      solution.settings = settings;
      const Layout layout = allowed(solution) ? lay_out(problem, solution) : Layout{"left out by --param"};
      refusal = layout.refusal;
      if (refusal != nullptr) continue;
      const double time_us = estimate_us(layout, solution, device);
      if (best == nullptr || time_us <= best_us) std::tie(best, best_us) = std::pair{&solution, time_us};
    }
    if (best == nullptr) {
      ++result.rejected[refusal];
    } else {
      result.ranked.push_back({*best, best_us});
    }
  }
}

}  // namespace

void validate(const Restriction& restriction) {
  std::vector<std::string> keys = {"family", "plan"};
  const Settings settings;
  each_field(settings, [&keys](std::string_view name, int) { keys.emplace_back(name); });
  for (const Family& family : families()) {
    if (family.role != Role::gemm && family.role != Role::solve) continue;
    for (const Parameter& parameter : family.parameters) {
      if (std::ranges::count(keys, parameter.key) == 0) keys.push_back(parameter.key);
    }
  }
  for (const auto& [key, values] : restriction) {
    if (std::ranges::count(keys, key) != 0) continue;
    throw InputError(
        fmt::format("--param names \"{}\", which is no parameter; use one of: {}", key, join(keys, " ")));
  }
}

Candidates candidates_for(const Problem& problem, Math math, const DeviceInfo& device,
                          const Restriction& restriction) {
  if (!restriction.empty()) validate(restriction);
  if (const auto why = why_unsupported(problem)) throw InputError(*why);
  const Filter allowed = [&restriction](const Solution& solution) { return allows(restriction, solution); };
  Offers offers =
      is_product(problem.op) ? product_offers(problem, device) : trsm_offers(problem, device, allowed);
  Candidates result{.rejected = std::move(offers.rejected)};
  for (Alternatives& alternatives : offers.solutions) {
    if (!alternatives.empty() && alternatives.front().math() <= math)
      add_candidates(problem, std::move(alternatives), device, allowed, result);
  }
  if (mode_for(problem.type, math) == Math::emulate) {
    for (Solution& solution : emulating(problem, device, result.ranked))
      add_candidates(problem, {std::move(solution)}, device, allowed, result);
  }
  if (can_mirror(problem))
    std::ranges::move(mirroring(problem, math, device, restriction), std::back_inserter(result.ranked));
  std::ranges::stable_sort(result.ranked, {}, &Candidate::estimate_us);
  return result;
}

std::vector<Solution> fallbacks_for(const Problem& problem, const DeviceInfo& device) {
  if (const auto why = why_unsupported(problem)) throw InputError(*why);
  return is_product(problem.op) ? product_fallbacks(problem, device) : trsm_fallbacks(problem, device);
}

}  // namespace gemmsmith
