#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "codegen/generator.h"
#include "runtime/cost_model.h"
#include "runtime/plans/plans.h"
#include "runtime/plans/product.h"
#include "tuner/plans/plans.h"

namespace gemmsmith {
namespace {

Signature signature_for(const Problem& problem, bool trans_a, bool trans_b, Compute compute = {}) {
  Signature signature = signature_of(problem);
  signature.trans_a = trans_a;
  signature.trans_b = trans_b;
  signature.compute = compute;
  return signature;
}

const KernelSpace& untransposed(Role role, const Problem& problem, const Architecture& arch,
                                Compute compute = {}) {
  return kernel_space(arch, role, signature_for(problem, false, false, compute));
}

/// Every GEMM kernel of this accuracy, under each plan that could feed it.
std::vector<Solution> product_plans(const Problem& problem, Compute compute, const Architecture& arch,
                                    Offers& result) {
  const KernelArgs args = whole_product(problem).args;
  const Signature own = signature_for(problem, args.a.transposed != 0, args.b.transposed != 0, compute);
  // Wide types multiply fastest when neither operand is K-major, and 8-bit ones when both are. That may be
  // worth a transposing copy.
  const bool bytes = size_of(problem.type) == 1;
  const Signature across = signature_for(problem, bytes, !bytes, compute);
  const bool may_transpose =
      bytes || (!is_narrow(problem.type) && compute == Compute{} && std::min(problem.m, problem.n) >= 512);
  const bool always_copies = info_of(problem.op).may_overwrite_b();
  std::vector<Solution> plans;
  const auto add_with = [&](std::string_view plan, const KernelPtr& gemm, Role prepass) {
    for (const KernelPtr& helper :
         untransposed(prepass, problem, arch, prepass == Role::split ? compute : Compute{}).kernels) {
      plans.push_back({std::string(plan), {{Role::gemm, gemm}, {prepass, helper}}});
      if (always_copies && prepass == Role::split)
        plans.back().kernels[Role::pack] = untransposed(Role::pack, problem, arch).kernels.front();
    }
  };
  const KernelSpace& space = kernel_space(arch, Role::gemm, own);
  for (const auto& [why, count] : space.rejected) result.rejected[why] += count;
  for (const KernelPtr& gemm : space.kernels) {
    if (gemm->info.reads_pieces || !gemm->info.niche.holds(problem.m, problem.n, problem.k)) continue;
    plans.push_back({std::string(always_copies ? kTrmmPlan : kDirectPlan), {{Role::gemm, gemm}}});
    if (!always_copies) add_with(kPackedPlan, gemm, Role::pack);
  }
  const bool transposes = always_copies || (own != across && may_transpose),
             joins = joined_plan().serves(problem.op);
  if (transposes || joins) {
    for (const KernelPtr& gemm : kernel_space(arch, Role::gemm, across).kernels) {
      const KernelInfo& info = gemm->info;
      if (!info.niche.holds(problem.m, problem.n, problem.k)) continue;
      const bool reads_vectors = info.align_a > size_of(problem.type);
      if (transposes && (reads_vectors || (always_copies && !info.mirrors)))
        add_with(kPackedPlan, gemm, Role::pack);
      if (joins && (reads_vectors || !info.mirrors)) add_with(kJoinedPlan, gemm, Role::pack);
    }
  }
  for (const KernelPtr& gemm : untransposed(Role::gemm, problem, arch, compute).kernels) {
    if (gemm->info.reads_pieces) add_with(kPiecesPlan, gemm, Role::split);
  }
  return plans;
}

Alternatives with_reduction(const Solution& plan, const KernelSpace& reducers) {
  Alternatives alternatives;
  if (!plan.main_kernel().info.writes_partials || plan.plan == kTrmmPlan) return alternatives;
  for (const KernelPtr& reduce : reducers.kernels)
    alternatives.emplace_back(plan).kernels[Role::reduce] = reduce;
  return alternatives;
}

}  // namespace

Offers product_offers(const Problem& problem, const DeviceInfo& device) {
  const Architecture& arch = architecture(device.arch);
  const KernelSpace& reducers = untransposed(Role::reduce, problem, arch);
  Offers offers;
  for (const Compute compute : std::set{Compute::standard, problem.compute}) {
    for (Solution& plan : product_plans(problem, compute, arch, offers)) {
      offers.solutions.push_back(with_reduction(plan, reducers));
      offers.solutions.push_back({std::move(plan)});
    }
  }
  return offers;
}

std::vector<KernelPtr> gemms_by_speed(const Signature& signature, int64_t edge, const Settings& settings,
                                      const DeviceInfo& device) {
  const Launch cube = whole_product(packed({.type = signature.type,
                                            .out_type = signature.out_type,
                                            .trans_a = signature.trans_a ? Trans::transpose : Trans::none,
                                            .trans_b = signature.trans_b ? Trans::transpose : Trans::none,
                                            .m = edge,
                                            .n = edge,
                                            .k = edge}));
  std::multimap<double, KernelPtr> by_time;
  for (const KernelPtr& kernel : kernel_space(architecture(device.arch), Role::gemm, signature).kernels) {
    const Solution solution{std::string(kDirectPlan), {{Role::gemm, kernel}}, settings};
    Layout layout;
    append_product(cube, solution, layout);
    if (layout.refusal == nullptr) by_time.emplace(estimate_us(layout, solution, device), kernel);
  }
  std::vector<KernelPtr> kernels;
  for (const auto& [time_us, kernel] : by_time) kernels.push_back(kernel);
  return kernels;
}

KernelPtr general_gemm(const Signature& signature, bool mirrors, const DeviceInfo& device) {
  // Among the kernels that accept anything, the model's pick for a middling product.
  for (const KernelPtr& kernel : gemms_by_speed(signature, 1000, {}, device)) {
    const KernelInfo& info = kernel->info;
    if (info.math == Math::ieee && info.pointer_arrays && (info.mirrors || !mirrors) &&
        std::max(info.align_a, info.align_b) <= size_of(signature.type) &&
        info.align_d <= size_of(signature.out_type) && std::min(info.max_extent, info.max_ld) == INT64_MAX) {
      return kernel;
    }
  }
  throw Error(fmt::format("no kernel for {} accepts every {} problem", device.arch, name_of(signature.type)));
}

std::vector<Solution> product_fallbacks(const Problem& problem, const DeviceInfo& device) {
  const bool mirrors = info_of(problem.op).a != Form::general;
  std::set<Signature> signatures;
  for (int layout = 0; layout < 8; ++layout) {
    Problem other = problem;
    other.trans_a = (layout & 1) != 0 ? Trans::transpose : Trans::none;
    other.trans_b = (layout & 2) != 0 ? Trans::transpose : Trans::none;
    other.side = (layout & 4) != 0 ? Side::right : Side::left;
    const KernelArgs args = whole_product(canonical(other)).args;
    signatures.insert(signature_for(problem, args.a.transposed != 0, args.b.transposed != 0));
  }
  std::vector<Solution> fallbacks;
  for (const Signature& signature : signatures) {
    const KernelPtr kernel = general_gemm(signature, mirrors, device);
    Solution& fallback =
        fallbacks.emplace_back(Solution{std::string(kDirectPlan), {{Role::gemm, kernel}}, {.group = 8}});
    if (!info_of(problem.op).may_overwrite_b()) continue;
    fallback.plan = kTrmmPlan;
    fallback.settings.leaf = std::min(kernel->info.tile_m, kernel->info.tile_n);
  }
  return fallbacks;
}

}  // namespace gemmsmith
