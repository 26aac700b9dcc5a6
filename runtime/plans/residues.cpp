// The products of an FP64 problem, all from INT8 residues.
#include <algorithm>

#include "runtime/plans/plans.h"
#include "runtime/plans/product.h"
#include "runtime/plans/residue_product.h"

namespace gemmsmith {
namespace {

/// A panel would overwrite a B that is D before the next had read it.
bool serves(Op op) { return is_product(op) && !info_of(op).may_overwrite_b(); }

void lay_out_residues(const Problem& problem, const Solution& solution, Layout& layout) {
  each_product(problem, layout, [&](const Launch& product) {
    append_residue_product(product, solution, solution.settings.leaf, layout);
  });
}

/// Small panels are for callers with little workspace: they need about half as much, or less.
std::vector<Settings> residue_settings(const Problem& problem, const Solution& solution, const DeviceInfo&) {
  constexpr int kBandRows = 2048, kSmallEdge = 1024;
  const KernelInfo& kernel = solution.main_kernel().info;
  const int group = std::max(kBandRows / kernel.tile_m / kernel.cluster_m, 1);
  std::vector<Settings> settings = {{.group = group}};
  if (std::max(problem.m, problem.n) > kSmallEdge) settings.push_back({.group = group, .leaf = kSmallEdge});
  return settings;
}

}  // namespace

Plan residues_plan() { return {kResiduesPlan, serves, {Role::modular}, lay_out_residues, residue_settings}; }

}  // namespace gemmsmith
