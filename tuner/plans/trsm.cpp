// The leaves and products that are worth pairing for a triangular solve.
#include <algorithm>

#include "codegen/generator.h"
#include "runtime/cost_model.h"
#include "runtime/plans/plans.h"
#include "tuner/plans/plans.h"

namespace gemmsmith {
namespace {

constexpr size_t kProductsOfEachOrder = 4;
constexpr size_t kLeavesOfEachOrder = 8;
constexpr int64_t kMostLeaves = 24;        // Beyond that, a larger leaf always wins.
constexpr int64_t kLeastOrderOfMany = 64;  // Smaller leaves are for batches of tiny triangles.

using Kernels = std::vector<KernelPtr>;

const Kernels& leaves_for(Type type, const DeviceInfo& device) {
  return kernel_space(architecture(device.arch), Role::solve, {type, type}).kernels;
}

/// `gemm` may be null.
Solution pair_of(const KernelPtr& leaf, const KernelPtr& gemm) {
  Solution solution{std::string(kTrsmPlan), {{Role::solve, leaf}}};
  if (gemm) solution.kernels[Role::gemm] = gemm;
  return solution;
}

const Kernels& products_for(const Problem& problem, const DeviceInfo& device) {
  const bool transposed = problem.trans_a != Trans::none, left = problem.side == Side::left;
  const Signature signature{problem.type, problem.type, transposed && left, transposed && !left};
  return kernel_space(architecture(device.arch), Role::gemm, signature).kernels;
}

/// Up to `count` of the pairs that can run, by the model's estimate.
std::vector<Solution> fastest_pairs(size_t count, const Kernels& leaves, const Kernels& gemms,
                                    const Problem& problem, const DeviceInfo& device, const Filter& allowed) {
  std::multimap<double, Solution> ranked;
  for (const KernelPtr& leaf : leaves) {
    for (const KernelPtr& gemm : gemms) {
      Solution pair = pair_of(leaf, gemm);
      pair.settings = sensible_settings(problem, pair, device).front();
      // Special kernels sum K in an order of their own, which costs a solve accuracy.
      const bool general = !gemm || gemm->info.niche.holds(INT64_MAX, INT64_MAX, INT64_MAX);
      if (!general || pair.math() != Math::ieee || !allowed(pair)) continue;
      if (const auto estimate = best_settings(problem, pair, device, 0))
        ranked.emplace(estimate->time_us, pair);
    }
  }
  std::vector<Solution> best;
  for (auto& [time_us, pair] : ranked) {
    if (best.size() < count) best.push_back(std::move(pair));
  }
  return best;
}

/// For leaves of one order. The best product hardly depends on which, so each list is walked alone.
std::vector<Solution> pairs_with(const Kernels& leaves, const Problem& problem, const DeviceInfo& device,
                                 const Filter& allowed) {
  const auto fastest = [&](size_t count, const Kernels& of_leaves, const Kernels& of_gemms) {
    return fastest_pairs(count, of_leaves, of_gemms, problem, device, allowed);
  };
  if (problem.k <= leaves.front()->info.max_extent) return fastest(leaves.size(), leaves, {nullptr});
  std::vector<Solution> products, pairs;
  // Any leaf ranks the products, but --param may leave out the first.
  for (auto leaf = leaves.begin(); leaf != leaves.end() && products.empty(); ++leaf)
    products = fastest(kProductsOfEachOrder, {*leaf}, products_for(problem, device));
  size_t count = kLeavesOfEachOrder;
  for (const Solution& pair : products) {
    std::ranges::move(fastest(count, leaves, {pair.kernels.at(Role::gemm)}), std::back_inserter(pairs));
    count = 3;
  }
  return pairs;
}

}  // namespace

Offers trsm_offers(const Problem& problem, const DeviceInfo& device, const Filter& allowed) {
  std::map<int64_t, Kernels, std::greater<>> by_order;
  for (const KernelPtr& leaf : leaves_for(problem.type, device))
    by_order[leaf->info.max_extent].push_back(leaf);
  Offers offers;
  for (const auto& [order, leaves] : by_order) {
    const auto smaller = by_order.upper_bound(order);
    if (smaller != by_order.end() && smaller->first >= problem.k) continue;
    const int64_t leaves_needed = ceil_div(problem.k, order);
    if (!offers.solutions.empty() && leaves_needed > (order < kLeastOrderOfMany ? 1 : kMostLeaves)) break;
    for (Solution& pair : pairs_with(leaves, problem, device, allowed))
      offers.solutions.push_back({std::move(pair)});
  }
  return offers;
}

std::vector<Solution> trsm_fallbacks(const Problem& problem, const DeviceInfo& device) {
  // The first leaf of a middling order, or of the next smaller one that the device has room for.
  constexpr int kOrder = 192;
  const Type type = problem.type;
  const KernelPtr leaf = std::ranges::max(leaves_for(type, device), {}, [](const KernelPtr& kernel) {
    return kernel->info.max_extent <= kOrder ? kernel->info.max_extent : 0;
  });
  std::vector<Solution> fallbacks;
  for (const Signature signature :
       {Signature{type, type}, {type, type, true, false}, {type, type, false, true}}) {
    fallbacks.push_back(pair_of(leaf, general_gemm(signature, false, device)));
    fallbacks.back().settings.leaf = static_cast<int>(leaf->info.max_extent);
  }
  return fallbacks;
}

}  // namespace gemmsmith
