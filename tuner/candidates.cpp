#include "tuner/candidates.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "codegen/family.h"
#include "codegen/generator.h"
#include "runtime/cost_model.h"
#include "runtime/plans/plans.h"
#include "tuner/trsm_candidates.h"

namespace gemmsmith {
namespace {

/// A plan and its kernels, with settings still to choose. Of the alternatives, the model picks one.
using Alternatives = std::vector<Solution>;

const KernelSpace& untransposed(Role role, const Problem& problem, const Architecture& arch) {
  return kernel_space(arch, role, {problem.type, problem.out_type});
}

/// Every GEMM kernel under each plan that could feed it.
std::vector<Solution> product_plans(const Problem& problem, const Architecture& arch, Candidates& result) {
  const Signature own{problem.type, problem.out_type, problem.trans_a != Trans::none,
                      problem.trans_b != Trans::none};
  std::vector<Solution> plans;
  const auto add_with = [&](std::string_view plan, const KernelPtr& gemm, Role prepass) {
    for (const KernelPtr& helper : untransposed(prepass, problem, arch).kernels) {
      plans.push_back({std::string(plan), {{Role::gemm, gemm}, {prepass, helper}}});
    }
  };
  const KernelSpace& space = kernel_space(arch, Role::gemm, own);
  result.rejected = space.rejected;
  for (const KernelPtr& gemm : space.kernels) {
    if (gemm->info.reads_pieces) continue;
    plans.push_back({std::string(kDirectPlan), {{Role::gemm, gemm}}});
    add_with(kPackedPlan, gemm, Role::pack);
  }
  // Wide types multiply fastest when neither operand runs along K, which may be worth a transposing copy.
  const Signature across{problem.type, problem.out_type, false, true};
  if (own != across && size_of(problem.type) > 2 && std::min(problem.m, problem.n) >= 512) {
    for (const KernelPtr& gemm : kernel_space(arch, Role::gemm, across).kernels) {
      if (gemm->info.align_a > size_of(problem.type)) add_with(kPackedPlan, gemm, Role::pack);
    }
  }
  for (const KernelPtr& gemm : untransposed(Role::gemm, problem, arch).kernels) {
    if (gemm->info.reads_pieces) add_with(kPiecesPlan, gemm, Role::split);
  }
  return plans;
}

std::optional<std::string> value_of(const std::string& key, const Solution& solution) {
  const KernelInfo& kernel = solution.main_kernel().info;
  if (key == "family") return kernel.name.substr(0, kernel.name.find('_'));
  if (key == "plan") return solution.plan.substr(0, solution.plan.find('.'));
  if (key == "splits") return std::to_string(solution.settings.splits);
  if (key == "group") return std::to_string(solution.settings.group);
  if (key == "leaf") return std::to_string(solution.settings.leaf);
  for (const auto& [name, value] : kernel.parameters) {
    if (name == key) return std::to_string(value);
  }
  return std::nullopt;
}

void validate(const Restriction& restriction) {
  std::vector<std::string> keys = {"family", "plan", "splits", "group", "leaf"};
  for (const Family* family : families()) {
    if (family->header().role != Role::gemm && family->header().role != Role::solve) continue;
    for (const Parameter& parameter : family->parameters()) {
      if (std::ranges::count(keys, parameter.key) == 0) keys.push_back(parameter.key);
    }
  }
  for (const auto& [key, values] : restriction) {
    if (std::ranges::count(keys, key) != 0) continue;
    std::string known;
    for (const std::string& name : keys) known += " " + name;
    throw InputError(fmt::format("--param names \"{}\", which is no parameter; use one of:{}", key, known));
  }
}

class Ranker {
 public:
  Ranker(const Problem& problem, const DeviceInfo& device, const Restriction& restriction)
      : problem_(problem), device_(device), restriction_(restriction) {}

  /// Adds one candidate for each sensible setting.
  void add(Alternatives alternatives, Candidates& result) {
    if (alternatives.empty()) return;
    for (const Settings& settings : sensible_settings(problem_, alternatives.front(), device_)) {
      const Solution* best = nullptr;
      const char* refusal = nullptr;
      double best_us = 0;
      for (Solution& solution : alternatives) {
        solution.settings = settings;
        const Layout layout = allowed(solution) ? lay_out(problem_, solution) : Layout{"left out by --param"};
        refusal = layout.refusal;
        if (refusal != nullptr) continue;
        const double time_us = estimate_us(layout, solution, device_);
        if (best == nullptr || time_us <= best_us) std::tie(best, best_us) = std::pair{&solution, time_us};
      }
      if (best == nullptr) {
        ++refusals_[refusal];
      } else {
        result.ranked.push_back({*best, best_us});
      }
    }
  }

  void finish(Candidates& result) const {
    for (const auto& [why, count] : refusals_) result.rejected[why] += count;
    std::ranges::stable_sort(result.ranked, {}, &Candidate::estimate_us);
  }

  [[nodiscard]] bool allowed(const Solution& solution) const {
    return std::ranges::all_of(restriction_, [&solution](const auto& rule) {
      const auto value = value_of(rule.first, solution);
      return value && std::ranges::count(rule.second, *value) != 0;
    });
  }

 private:
  const Problem& problem_;
  const DeviceInfo& device_;
  const Restriction& restriction_;
  std::map<const char*, int> refusals_;
};

Alternatives with_reduction(const Solution& plan, const KernelSpace& reducers) {
  Alternatives alternatives;
  if (!plan.has(Role::gemm) || !plan.main_kernel().info.writes_partials) return alternatives;
  for (const KernelPtr& reduce : reducers.kernels)
    alternatives.emplace_back(plan).kernels[Role::reduce] = reduce;
  return alternatives;
}

}  // namespace

Candidates candidates_for(const Problem& problem, Math math, const DeviceInfo& device,
                          const Restriction& restriction) {
  if (!restriction.empty()) validate(restriction);
  const Architecture& arch = architecture(device.arch);
  const KernelSpace& reducers = untransposed(Role::reduce, problem, arch);
  Candidates result;
  Ranker ranker(problem, device, restriction);
  const auto allowed = [&ranker](const Solution& solution) { return ranker.allowed(solution); };
  for (Solution& plan :
       problem.op == Op::trsm ? trsm_plans(problem, device, allowed) : product_plans(problem, arch, result)) {
    if (plan.math() > math) continue;
    if (problem.op != Op::trsm) ranker.add(with_reduction(plan, reducers), result);
    ranker.add({std::move(plan)}, result);
  }
  ranker.finish(result);
  return result;
}

KernelPtr general_gemm(const Signature& signature, bool mirrors, const DeviceInfo& device) {
  const int size = size_of(signature.type);
  // Among the kernels that accept anything, the model's pick for a middling product.
  const Problem typical = packed({.type = signature.type,
                                  .out_type = signature.out_type,
                                  .trans_a = signature.trans_a ? Trans::transpose : Trans::none,
                                  .trans_b = signature.trans_b ? Trans::transpose : Trans::none,
                                  .m = 1000,
                                  .n = 1000,
                                  .k = 1000});
  KernelPtr best;
  double best_us = 0;
  for (const KernelPtr& kernel : kernel_space(architecture(device.arch), Role::gemm, signature).kernels) {
    const KernelInfo& info = kernel->info;
    if (info.math != Math::ieee || !info.pointer_arrays || (mirrors && !info.mirrors) ||
        std::max(info.align_a, info.align_b) > size || info.align_d > size_of(signature.out_type) ||
        std::min(info.max_extent, info.max_ld) != INT64_MAX) {
      continue;
    }
    const Solution solution{std::string(kDirectPlan), {{Role::gemm, kernel}}};
    const double time_us = estimate_us(lay_out(typical, solution), solution, device);
    if (!best || time_us < best_us) std::tie(best, best_us) = std::pair{kernel, time_us};
  }
  if (!best)
    throw Error(
        fmt::format("no kernel for {} accepts every {} problem", device.arch, name_of(signature.type)));
  return best;
}

std::vector<Solution> fallbacks_for(const Problem& problem, const DeviceInfo& device) {
  if (problem.op == Op::trsm) return trsm_fallbacks(problem.type, device);
  const bool mirrors = problem.op != Op::gemm;
  std::vector<Solution> fallbacks;
  for (int layout = 0; layout < (mirrors ? 1 : 4); ++layout) {
    const Signature signature{problem.type, problem.out_type, layout >= 2, layout % 2 == 1};
    fallbacks.push_back(
        {std::string(kDirectPlan), {{Role::gemm, general_gemm(signature, mirrors, device)}}, {.group = 8}});
  }
  return fallbacks;
}

}  // namespace gemmsmith
