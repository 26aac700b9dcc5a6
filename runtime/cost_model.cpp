#include "runtime/cost_model.h"

#include <algorithm>
#include <cmath>

#include "runtime/plans/product.h"
#include "runtime/tma_cost.h"

namespace gemmsmith {
namespace {

constexpr double kOverlappedLaunchUs = 0.6;
constexpr double kUnitsPerGpc = 16, kGpcBytesPerCycle = 310;
constexpr double kZeroFillCost = 3;
constexpr double kDieBytesPerCycle = 357;  // From the Infinity Cache: an eighth of 6 TB/s, at 2.1 GHz.

/// What differs between makers and generations.
struct Constants {
  double launch_us;
  double cache_bytes_per_cycle;  ///< Into one compute unit.
  double memory_efficiency;
  double busy_clock;  ///< The share of its clock that power allows a GPU whose units all multiply.
};

/// NVIDIA's were fitted on an H100. AMD's follow its own model, Origami, and times published for an MI300X.
Constants constants_of(const DeviceInfo& device) {
  if (device.platform != Platform::hip) return {1.6, 72, 0.87, 1};
  if (device.arch.starts_with("gfx94") || device.arch.starts_with("gfx95")) return {2.7, 40, 0.62, 0.63};
  return {2.7, 40, 0.8, 0.9};
}

/// Two costs that overlap, though never perfectly.
double overlapped(double a, double b) { return std::sqrt(std::hypot(a * a, b * b)); }

/// A cluster stays within a GPC, of about 16 units, so large ones leave some idle.
int64_t usable_units(const Launch& launch, const KernelInfo& kernel, const DeviceInfo& device) {
  const int units_per_cluster = static_cast<int>(ceil_div(launch.cluster, kernel.cost.blocks_per_unit));
  if (units_per_cluster <= 2) return device.units;
  return std::max(1, device.units * 15 / 16 / units_per_cluster * units_per_cluster);
}

/// A block that packs its operands, and has an even share of D with no padding.
double packing_block_cycles(const KernelArgs& args, const KernelCost& cost) {
  const double rows = static_cast<double>(args.m) / args.tiles_m;
  const double columns = static_cast<double>(args.n) / args.tiles_n;
  const double per_k = rows * columns / cost.macs_per_cycle + (rows + columns) * cost.pack_cycles;
  return static_cast<double>(args.k) / args.splits * per_k + cost.tile_cycles;
}

/// The cycles that a K step's loads take units that share a path to the last cache: a die of an AMD GPU, or a
/// GPC of NVIDIA's. The latter is known only for persistent kernels, whose neighbours work in step.
double neighbourhood_cycles(int64_t blocks, const Launch& launch, const KernelInfo& kernel,
                            const DeviceInfo& device) {
  const auto step_bytes = [&](double items) {
    return shared_lines(items, launch.args, kernel) * kernel.tile_k * loaded_bytes(kernel);
  };
  if (const int dies = device.dies(); dies > 1 && launch.role == Role::gemm) {
    const auto at_once = static_cast<double>(std::min<int64_t>(blocks * device.units, launch.args.blocks));
    return step_bytes(at_once / dies) / kDieBytesPerCycle;
  }
  if (!kernel.persistent) return 0;
  const double scatter = launch.cluster > 1 ? 1.4 : 1;  // Successive clusters go to different GPCs.
  return scatter * step_bytes(kUnitsPerGpc) / kGpcBytesPerCycle;
}

/// The cycles that a K step's loads take the last tile along n: TMA is slower to fill lines with
/// zeros than to fetch them.
double edge_cycles(const Launch& launch, const KernelInfo& kernel, const DeviceInfo& device) {
  const bool overhangs = kernel.abi == 1 || kernel.reads_pieces;
  if (kernel.box_b.inner == 0 || kernel.signature.trans_b || !overhangs) return 0;
  const auto absent = static_cast<double>(round_up(launch.args.n, kernel.tile_n) - launch.args.n);
  const double lines = kernel.tile_m + kernel.tile_n + absent * (kZeroFillCost - 1);
  return lines * kernel.tile_k * loaded_bytes(kernel) / constants_of(device).cache_bytes_per_cycle;
}

/// The cycles in which one unit runs `blocks` side by side, if no K step takes less than `least_step`.
double round_cycles(int64_t blocks, const Launch& launch, const KernelInfo& kernel, const DeviceInfo& device,
                    double least_step = 0) {
  if (blocks == 0) return 0;
  const KernelCost& cost = kernel.cost;
  if (cost.pack_cycles > 0) return static_cast<double>(blocks) * packing_block_cycles(launch.args, cost);
  const Constants constants = constants_of(device);
  // Units that are idle leave the others more power.
  const double busy_share =
      launch.args.blocks / static_cast<double>(round_up(launch.args.blocks, device.units));
  const double clock = std::min(1.0, constants.busy_clock / std::sqrt(busy_share));
  const double maths =
      static_cast<double>(kernel.tile_m) * kernel.tile_n * kernel.tile_k / (cost.macs_per_cycle * clock);
  const double lines = static_cast<double>(kernel.tile_m) / kernel.cluster_n +
                       static_cast<double>(kernel.tile_n) / kernel.cluster_m;
  const double loads = lines * kernel.tile_k * loaded_bytes(kernel) / constants.cache_bytes_per_cycle;
  const double step_cycles =
      std::max({least_step, cost.step_cycles, neighbourhood_cycles(blocks, launch, kernel, device),
                static_cast<double>(blocks) * overlapped(maths, loads)});
  // Slices in a cluster meet at two barriers, and exchange a tile of sums.
  const bool sums_in_cluster = launch.cluster > kernel.cluster_m * kernel.cluster_n;
  const double exchange = sums_in_cluster ? 900 + kernel.tile_m * kernel.tile_n / 16.0 : 0;
  return static_cast<double>(launch.k_steps) * step_cycles + cost.tile_cycles + exchange;
}

double launch_us(const Launch& launch, const KernelInfo& kernel, const DeviceInfo& device) {
  if (has_tma_cost(kernel)) return tma_launch_us(launch, kernel, device);
  const int64_t per_unit = ceil_div(launch.args.blocks, usable_units(launch, kernel, device));
  const int64_t at_once = std::max(kernel.cost.blocks_per_unit, 1);
  const int64_t full_rounds = per_unit / at_once;
  const double cycles = static_cast<double>(full_rounds) * round_cycles(at_once, launch, kernel, device) +
                        round_cycles(per_unit % at_once, launch, kernel, device) +
                        round_cycles(1, launch, kernel, device, edge_cycles(launch, kernel, device)) -
                        round_cycles(1, launch, kernel, device);
  return overlapped(cycles / (device.clock_ghz * 1e3),
                    launch.bytes / (device.memory_gb_per_s * 1e3 * constants_of(device).memory_efficiency));
}

}  // namespace

double estimate_us(const Layout& layout, const Solution& solution, const DeviceInfo& device) {
  double total = 0;
  for (const Launch& launch : layout.launches) {
    const KernelInfo& kernel = solution.kernels.at(launch.role)->info;
    const bool overlaps = &launch != layout.launches.data() && kernel.dependent_launch;
    total +=
        (overlaps ? kOverlappedLaunchUs : constants_of(device).launch_us) + launch_us(launch, kernel, device);
  }
  return total;
}

std::optional<Estimate> best_settings(const Problem& problem, const Solution& solution,
                                      const DeviceInfo& device, size_t workspace_limit) {
  std::optional<Estimate> best;
  Solution trial = solution;
  for (const Settings& settings : sensible_settings(problem, solution, device)) {
    trial.settings = settings;
    const Layout layout = lay_out(problem, trial);
    if (layout.refusal != nullptr || layout.workspace_bytes > workspace_limit) continue;
    const double time_us = estimate_us(layout, trial, device);
    if (!best || time_us < best->time_us) best = {settings, time_us};
  }
  return best;
}

}  // namespace gemmsmith
