// Which K splits and tile orders are worth trying for a product.
#include <algorithm>
#include <set>

#include "runtime/plans/plans.h"
#include "runtime/plans/product.h"

namespace gemmsmith {
namespace {

constexpr int64_t kBandRows = 2048;  // About the height of one wave of tiles, if it is to be square.

std::set<int> splits_for(int64_t tiles, int64_t k_steps, const Solution& solution, const DeviceInfo& device) {
  const KernelInfo& kernel = solution.main_kernel().info;
  const int64_t resident = int64_t{device.units} * kernel.cost.blocks_per_unit;
  std::set<int> splits;
  const auto add = [&](int64_t wanted) {
    // As many slices as the slice length really gives.
    if (wanted > 1 && k_steps > 1)
      splits.insert(static_cast<int>(ceil_div(k_steps, ceil_div(k_steps, wanted))));
  };
  if (solution.has(Role::reduce)) {
    if (tiles > 2 * resident) return splits;
    for (const int64_t blocks : {int64_t{device.units}, resident / 2, resident, 2 * resident, 4 * resident}) {
      // Partial sums cost more than they gain once slices get short.
      if (blocks <= resident || k_steps / std::max<int64_t>(blocks / tiles, 1) >= 16) {
        add(std::min(blocks / tiles, k_steps / 2));
      }
    }
    return splits;
  }
  splits.insert(1);
  const int64_t most_blocks = kernel.persistent ? resident : 3 * resident;
  for (const int wanted : {2, 3, 4, 6, 8}) {
    if (wanted <= kernel.max_cluster_splits && tiles * wanted <= most_blocks) add(wanted);
  }
  return splits;
}

}  // namespace

std::vector<Settings> product_settings(const Problem& problem, const Solution& solution,
                                       const DeviceInfo& device) {
  const KernelInfo& kernel = solution.main_kernel().info;
  const bool folded = would_fold(whole_product(problem).args, kernel);
  const int64_t cluster_rows = int64_t{kernel.tile_m} * kernel.cluster_m;
  const int64_t clusters_m = ceil_div(problem.m * (folded ? problem.batch : 1), cluster_rows);
  const int64_t tiles = clusters_m * kernel.cluster_m * (folded ? 1 : problem.batch) *
                        round_up(ceil_div(problem.n, kernel.tile_n), kernel.cluster_n);
  if (tiles == 0) return {Settings{}};

  const auto band = [&](int64_t rows) {
    return static_cast<int>(std::min(ceil_div(rows, cluster_rows), clusters_m));
  };
  std::set<int> groups = {band(kBandRows)};
  if (tiles > 4 * int64_t{device.units} && least_bytes(problem) > static_cast<double>(device.cache_bytes)) {
    groups.insert(band(2 * kBandRows));
  }

  // Neighbouring units merge their requests to the cache, so even within one wave the order matters.
  if (kernel.persistent && 4 * tiles > device.units) {
    const int lowest = tiles > 2 * int64_t{device.units} ? band(kBandRows / 2) / 2 : 2;
    for (int group = std::max(lowest, 2); group < band(kBandRows); group *= 2) groups.insert(group);
  }

  std::vector<Settings> settings;
  for (const int splits : splits_for(tiles, ceil_div(problem.k, kernel.tile_k), solution, device)) {
    for (const int group : groups) settings.push_back({.splits = splits, .group = group});
  }
  return settings;
}

}  // namespace gemmsmith
