#include "runtime/layout.h"

#include <algorithm>

#include "problems/support.h"
#include "runtime/plans/plans.h"

namespace gemmsmith {
namespace {

struct PlanKind {
  std::string_view name;
  bool solves;              ///< For trsm, and not for the products.
  std::vector<Role> roles;  ///< Those that it cannot do without.
  void (*lay_out)(const Problem&, const Solution&, Layout&);
  std::vector<Settings> (*settings)(const Problem&, const Solution&, const DeviceInfo&);
};

/// The solution's kind, if it can serve the problem's operation and types.
const PlanKind* kind_for(const Problem& problem, const Solution& solution) {
  static const std::vector<PlanKind> kinds = {
      {kDirectPlan, false, {Role::gemm}, lay_out_direct, product_settings},
      {kPackedPlan, false, {Role::gemm, Role::pack}, lay_out_packed, product_settings},
      {kPiecesPlan, false, {Role::gemm, Role::split}, lay_out_pieces, product_settings},
      {kTrsmPlan, true, {Role::solve}, lay_out_trsm, trsm_settings},
  };
  const auto kind = std::ranges::find(kinds, solution.plan, &PlanKind::name);
  if (kind == kinds.end() || kind->solves != (problem.op == Op::trsm)) return nullptr;
  const auto present = [&solution](Role role) { return solution.has(role); };
  const auto typed_alike = [&problem](const auto& entry) {
    const Signature& signature = entry.second->info.signature;
    return signature.type == problem.type && signature.out_type == problem.out_type;
  };
  const bool fits =
      std::ranges::all_of(kind->roles, present) && std::ranges::all_of(solution.kernels, typed_alike);
  return fits ? &*kind : nullptr;
}

}  // namespace

size_t Layout::reserve(size_t bytes) {
  const size_t offset = workspace_bytes;
  workspace_bytes += round_up(static_cast<int64_t>(bytes), kWorkspaceAlignment);
  return offset;
}

Layout lay_out(const Problem& problem, const Solution& solution) {
  Layout layout;
  const PlanKind* kind = kind_for(problem, solution);
  if (why_unsupported(problem)) {
    layout.refusal = "no kernel computes this kind of problem";
  } else if (kind == nullptr) {
    layout.refusal = "the plan is unknown, or for another operation or type";
  } else if (solution.settings.splits < 1 || solution.settings.group < 1) {
    layout.refusal = "the settings are out of range";
  } else if (problem.m != 0 && problem.n != 0 && problem.batch != 0) {
    kind->lay_out(problem, solution, layout);
  }
  return layout;
}

std::vector<Settings> sensible_settings(const Problem& problem, const Solution& solution,
                                        const DeviceInfo& device) {
  const PlanKind* kind = kind_for(problem, solution);
  return kind == nullptr ? std::vector<Settings>{} : kind->settings(problem, solution, device);
}

}  // namespace gemmsmith
