#include "runtime/layout.h"

#include <algorithm>

#include "problems/support.h"
#include "runtime/plans/mirror.h"
#include "runtime/plans/plans.h"

namespace gemmsmith {
namespace {

/// The solution's plan, if that and its kernels can serve the problem's operation and types.
const Plan* plan_for(const Problem& problem, const Solution& solution) {
  static const std::array plans = {direct_plan(),   packed_plan(), joined_plan(), pieces_plan(),
                                   residues_plan(), trsm_plan(),   trmm_plan()};
  const auto* plan = std::ranges::find(plans, solution.plan, &Plan::name);
  if (plan == plans.end() || !plan->serves(problem.op)) return nullptr;
  const auto present = [&solution](Role role) { return solution.has(role); };
  const Signature wanted = signature_of(problem);
  const auto usable = [&](const auto& entry) {
    const KernelInfo& kernel = entry.second->info;
    Signature signature = kernel.signature;
    signature.trans_a = signature.trans_b = false;  // The plans see to these.
    if (signature.compute == problem.compute) signature.compute = Compute::standard;
    return kernel.abi <= kKernelAbi && signature == wanted;
  };
  return std::ranges::all_of(plan->roles, present) && std::ranges::all_of(solution.kernels, usable) ? plan
                                                                                                    : nullptr;
}

/// What the solution's plan has to compute.
Problem planned(const Problem& problem, const Solution& solution) {
  return solution.has(Role::mirror) && can_mirror(problem) ? lower_triangle_of(problem) : problem;
}

}  // namespace

int64_t Layout::reserve(int64_t bytes) {
  const auto offset = static_cast<int64_t>(workspace_bytes);
  workspace_bytes += round_up(bytes, kWorkspaceAlignment);
  return offset;
}

Layout lay_out(const Problem& problem, const Solution& solution) {
  Layout layout;
  const Problem part = planned(problem, solution);
  const Plan* plan = plan_for(part, solution);
  const bool mirrors = solution.has(Role::mirror);
  if (why_unsupported(problem)) {
    layout.refusal = "no kernel computes this kind of problem";
  } else if (plan == nullptr) {
    layout.refusal = "the plan is unknown, or for another operation, type or epilogue";
  } else if (mirrors && !can_mirror(problem)) {
    layout.refusal = "the result need not be symmetric";
  } else if (solution.settings.splits < 1 || solution.settings.group < 1) {
    layout.refusal = "the settings are out of range";
  } else if (problem.m != 0 && problem.n != 0 && problem.batch != 0) {
    plan->lay_out(part, solution, layout);
    if (mirrors && layout.refusal == nullptr) append_mirror(problem, solution, layout);
  }
  return layout;
}

std::vector<Settings> sensible_settings(const Problem& problem, const Solution& solution,
                                        const DeviceInfo& device) {
  const Problem part = planned(problem, solution);
  const Plan* plan = plan_for(part, solution);
  return plan == nullptr ? std::vector<Settings>{} : plan->settings(part, solution, device);
}

}  // namespace gemmsmith
