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

class Pairing {
 public:
  Pairing(const Problem& problem, const DeviceInfo& device, const Filter& allowed)
      : problem_(problem), device_(device), allowed_(allowed) {}

  /// For leaves of one order. The best product hardly depends on which, so each list is walked alone.
  void add(const Kernels& leaves, std::vector<Solution>& plans) const {
    const auto keep = std::back_inserter(plans);
    if (problem_.k <= leaves.front()->info.max_extent) {
      std::ranges::move(fastest(leaves.size(), leaves, {nullptr}), keep);
      return;
    }
    size_t count = kLeavesOfEachOrder;
    for (const Solution& pair : fastest(kProductsOfEachOrder, {leaves.front()}, products())) {
      std::ranges::move(fastest(count, leaves, {pair.kernels.at(Role::gemm)}), keep);
      count = 3;
    }
  }

 private:
  [[nodiscard]] const Kernels& products() const {
    const bool transposed = problem_.trans_a != Trans::none, left = problem_.side == Side::left;
    const Signature signature{problem_.type, problem_.type, transposed && left, transposed && !left};
    return kernel_space(architecture(device_.arch), Role::gemm, signature).kernels;
  }

  /// Of the pairs that can run, by the model's estimate.
  [[nodiscard]] std::vector<Solution> fastest(size_t count, const Kernels& leaves,
                                              const Kernels& gemms) const {
    std::multimap<double, Solution> ranked;
    for (const KernelPtr& leaf : leaves) {
      for (const KernelPtr& gemm : gemms) {
        Solution pair = pair_of(leaf, gemm);
        pair.settings = sensible_settings(problem_, pair, device_).front();
        // Special kernels sum K in an order of their own, which costs a solve accuracy.
        const bool general = !gemm || gemm->info.niche.holds(INT64_MAX, INT64_MAX, INT64_MAX);
        if (!general || pair.math() != Math::ieee || !allowed_(pair)) continue;
        if (const auto estimate = best_settings(problem_, pair, device_, 0))
          ranked.emplace(estimate->time_us, pair);
      }
    }
    std::vector<Solution> best;
    for (auto& [time_us, pair] : ranked) {
      if (best.size() < count) best.push_back(std::move(pair));
    }
    return best;
  }

  const Problem& problem_;
  const DeviceInfo& device_;
  const Filter& allowed_;
};

}  // namespace

Offers trsm_offers(const Problem& problem, const DeviceInfo& device, const Filter& allowed) {
  std::map<int64_t, Kernels, std::greater<>> by_order;
  for (const KernelPtr& leaf : leaves_for(problem.type, device))
    by_order[leaf->info.max_extent].push_back(leaf);
  std::vector<Solution> plans;
  for (const auto& [order, leaves] : by_order) {
    const auto smaller = by_order.upper_bound(order);
    if (smaller != by_order.end() && smaller->first >= problem.k) continue;
    const int64_t leaves_needed = ceil_div(problem.k, order);
    if (!plans.empty() && leaves_needed > (order < kLeastOrderOfMany ? 1 : kMostLeaves)) break;
    Pairing(problem, device, allowed).add(leaves, plans);
  }
  Offers offers;
  for (Solution& plan : plans) offers.solutions.push_back({std::move(plan)});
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
