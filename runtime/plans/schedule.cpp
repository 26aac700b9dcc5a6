#include "runtime/plans/schedule.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "runtime/plans/product.h"

namespace gemmsmith {
namespace {

constexpr int64_t kBandRows = 2048;  // About the height of one wave of tiles, if it is to be square.

/// Whether the kernel runs the batch as one taller product. Kernels number its rows in 32 bits.
bool would_fold(const KernelArgs& args, const KernelInfo& kernel) {
  if (!kernel.folds || args.batch < 2 || args.b.stride != 0 || args.b.indirect) return false;
  if (kernel.reads_pieces && args.a.stride == 0) return false;
  // No vector access may cross from one member into the next.
  const bool a_fits = args.a.transposed || args.m * size_of(kernel.signature.type) % kernel.align_a == 0;
  const bool d_fits = args.m * size_of(kernel.signature.out_type) % kernel.align_d == 0;
  return a_fits && d_fits && args.m <= INT32_MAX / 2 / args.batch;
}

/// Multiplying by such a reciprocal gives an exact quotient while dividend x divisor is below 2^31.
Reciprocals reciprocals_of(const KernelArgs& args, const KernelInfo& kernel, int64_t items) {
  constexpr int64_t kOne = int64_t{1} << 31;
  const int64_t down = args.tiles_m / kernel.cluster_m, across = args.tiles_n / kernel.cluster_n;
  if (items <= 0 || std::max<int64_t>(down * across, args.splits) >= kOne / items) return {};
  const auto of = [](int64_t divisor) { return static_cast<unsigned>(kOne / divisor + 1); };
  return {of(args.splits), of(down * across), of(args.group * across), of(args.group),
          of((down - 1) % args.group + 1)};
}

/// Whether bands are cut from the columns of D, not from its rows.
bool goes_by_column(Region region) {
  return region == kUpperTiles || region == kUpToColumn || region == kFromColumn;
}

/// Of one member, in whole clusters. codegen/kernels/common/triangle_schedule.h walks the same ones.
int64_t tiles_in_region(Region region, int64_t tiles_m, int64_t tiles_n, const KernelInfo& kernel) {
  // Beyond 32 bits, even a triangle has too many tiles to launch, so it is not counted.
  if ((region != kLowerTiles && region != kUpperTiles) || tiles_m * tiles_n > UINT32_MAX)
    return tiles_m * tiles_n;
  struct Axis {
    int64_t clusters, elements;
  } major{tiles_m / kernel.cluster_m, int64_t{kernel.tile_m} * kernel.cluster_m},
      minor{tiles_n / kernel.cluster_n, int64_t{kernel.tile_n} * kernel.cluster_n};
  if (goes_by_column(region)) std::swap(major, minor);
  int64_t clusters = 0;
  for (int64_t i = 1; i <= major.clusters; ++i)
    clusters += std::min(minor.clusters, ceil_div(i * major.elements, minor.elements));
  return clusters * kernel.cluster_m * kernel.cluster_n;
}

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

int64_t schedule_tiles(KernelArgs& args, const KernelInfo& kernel, const Settings& settings) {
  const int64_t k_steps = ceil_div(args.k, kernel.tile_k), slice_steps = ceil_div(k_steps, settings.splits);
  args.slice_k = slice_steps * kernel.tile_k;
  args.splits = k_steps == 0 ? 1 : static_cast<int>(ceil_div(k_steps, slice_steps));
  args.folded = would_fold(args, kernel);
  const int64_t members = args.folded ? 1 : ceil_div(args.batch, kernel.tile_members);
  const int64_t tiles_m =
      round_up(ceil_div(args.m * (args.folded ? args.batch : 1), kernel.tile_m), kernel.cluster_m);
  // Each group may end in a part of a cluster. Blocks that the groups' true sizes leave over do nothing.
  const int64_t width = int64_t{kernel.tile_n} * kernel.cluster_n;
  const int64_t ragged_ends = std::clamp<int64_t>(args.groups, 1, std::max<int64_t>(args.n, 1));
  const int64_t tiles_n = (args.n + ragged_ends * (width - 1)) / width * kernel.cluster_n;
  args.tiles_m = static_cast<int>(tiles_m);
  args.tiles_n = static_cast<int>(tiles_n);
  const int64_t bands = goes_by_column(args.region) ? tiles_n / kernel.cluster_n : tiles_m / kernel.cluster_m;
  args.group = static_cast<int>(std::min<int64_t>(settings.group, bands));
  const int64_t items = tiles_in_region(args.region, tiles_m, tiles_n, kernel) * args.splits * members;
  args.reciprocals = reciprocals_of(args, kernel, items);
  return items;
}

int64_t mean_k_steps(const KernelArgs& args, const KernelInfo& kernel) {
  if (!cuts_k(args.region)) return args.slice_k / kernel.tile_k;
  const int64_t shortest =
      goes_by_column(args.region) ? kernel.tile_n * kernel.cluster_n : kernel.tile_m * kernel.cluster_m;
  return ceil_div(args.k + std::min<int64_t>(shortest, args.k), 2 * int64_t{kernel.tile_k});
}

std::vector<Settings> product_settings(const Problem& problem, const Solution& solution,
                                       const DeviceInfo& device) {
  const KernelInfo& kernel = solution.main_kernel().info;
  KernelArgs args = whole_product(problem).args;
  const int64_t tiles = schedule_tiles(args, kernel, {});
  const int64_t cluster_rows = int64_t{kernel.tile_m} * kernel.cluster_m;
  const int64_t clusters_m = args.tiles_m / kernel.cluster_m;
  if (tiles == 0 || tiles > INT32_MAX) return {Settings{}};
  // Narrow bands keep the longest tiles first.
  if (cuts_k(args.region)) {
    if (solution.has(Role::reduce)) return {};
    return {{.group = 1}, {.group = 4}};
  }

  const auto band = [&](int64_t rows) {
    return static_cast<int>(std::min(ceil_div(rows, cluster_rows), clusters_m));
  };
  std::set<int> groups = {band(kBandRows)};
  if (tiles > 4 * int64_t{device.units} && least_bytes(problem) > static_cast<double>(device.cache_bytes)) {
    groups.insert(band(2 * kBandRows));
  }

  // Each die has a cache of its own, and loads least into it for a square patch.
  if (device.dies() > 1 && tiles > device.dies()) {
    const int64_t per_die =
        std::min(tiles, int64_t{device.units} * kernel.cost.blocks_per_unit) / device.dies();
    groups = {band(std::llround(std::sqrt(per_die * kernel.tile_m * kernel.tile_n)))};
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
