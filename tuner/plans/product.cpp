#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "codegen/generator.h"
#include "runtime/cost_model.h"
#include "runtime/plans/plans.h"
#include "tuner/plans/plans.h"

namespace gemmsmith {
namespace {

const KernelSpace& untransposed(Role role, const Problem& problem, const Architecture& arch) {
  return kernel_space(arch, role, {problem.type, problem.out_type});
}

/// Every GEMM kernel under each plan that could feed it.
std::vector<Solution> product_plans(const Problem& problem, const Architecture& arch, Offers& result) {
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
    if (gemm->info.reads_pieces || !gemm->info.niche.holds(problem.m, problem.n, problem.k)) continue;
    plans.push_back({std::string(kDirectPlan), {{Role::gemm, gemm}}});
    add_with(kPackedPlan, gemm, Role::pack);
  }
  // Wide types multiply fastest when neither operand is K-major, which may be worth a transposing copy.
  const Signature across{problem.type, problem.out_type, false, true};
  if (own != across && !is_narrow(problem.type) && std::min(problem.m, problem.n) >= 512) {
    for (const KernelPtr& gemm : kernel_space(arch, Role::gemm, across).kernels) {
      if (gemm->info.align_a > size_of(problem.type) &&
          gemm->info.niche.holds(problem.m, problem.n, problem.k))
        add_with(kPackedPlan, gemm, Role::pack);
    }
  }
  for (const KernelPtr& gemm : untransposed(Role::gemm, problem, arch).kernels) {
    if (gemm->info.reads_pieces) add_with(kPiecesPlan, gemm, Role::split);
  }
  return plans;
}

Alternatives with_reduction(const Solution& plan, const KernelSpace& reducers) {
  Alternatives alternatives;
  if (!plan.main_kernel().info.writes_partials) return alternatives;
  for (const KernelPtr& reduce : reducers.kernels)
    alternatives.emplace_back(plan).kernels[Role::reduce] = reduce;
  return alternatives;
}

}  // namespace

Offers product_offers(const Problem& problem, const DeviceInfo& device, const Filter&) {
  const Architecture& arch = architecture(device.arch);
  const KernelSpace& reducers = untransposed(Role::reduce, problem, arch);
  Offers offers;
  for (Solution& plan : product_plans(problem, arch, offers)) {
    offers.solutions.push_back(with_reduction(plan, reducers));
    offers.solutions.push_back({std::move(plan)});
  }
  return offers;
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

std::vector<Solution> product_fallbacks(const Problem& problem, const DeviceInfo& device) {
  const bool mirrors = info_of(problem.op).a != Form::general;
  std::vector<Solution> fallbacks;
  for (int layout = 0; layout < (mirrors ? 1 : 4); ++layout) {
    const Signature signature{problem.type, problem.out_type, layout >= 2, layout % 2 == 1};
    fallbacks.push_back(
        {std::string(kDirectPlan), {{Role::gemm, general_gemm(signature, mirrors, device)}}, {.group = 8}});
  }
  return fallbacks;
}

}  // namespace gemmsmith
