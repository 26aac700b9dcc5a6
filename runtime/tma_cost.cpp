// The constants were fitted, by least squares on the logarithm, to 30,000 timings of FP16 layers on an H100.
#include "runtime/tma_cost.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/plans/product.h"

namespace gemmsmith {
namespace {

constexpr double kStartUs = 1.1;          ///< To set the ring up, fill it, and drain the last store.
constexpr double kReduceUs = 0.8;         ///< What a reduce kernel adds to the general model's price.
constexpr double kLeastStepCycles = 190;  ///< The producer's loop.
constexpr double kUnitBytesPerCycle = 67, kNeighbours = 16, kNeighbourhoodBytesPerCycle = 319;
constexpr double kMemoryEfficiency = 0.95;
constexpr double kPowerShare = 0.81;  ///< All units' maths also draw on one power budget, with this weight.

struct Span {
  double rows, columns;  ///< In tiles.
};

/// Groups are priced as a batch of equal members. Each ends, on average, in half a tile.
Launch as_batch(Launch launch, const KernelInfo& kernel) {
  KernelArgs& args = launch.args;
  args.batch = std::min<int64_t>(args.groups, args.n);
  args.n = ceil_div(args.n, args.batch);
  const double tiles_n = std::max(1.0, static_cast<double>(args.n) / kernel.tile_n + 0.5);
  args.tiles_n = static_cast<int>(std::ceil(tiles_n));
  args.blocks = static_cast<unsigned>(
      std::min<double>(args.blocks, tiles_n * args.tiles_m * args.splits * static_cast<double>(args.batch)));
  args.groups = 0;
  return launch;
}

/// What so many consecutive tiles cover.
Span span_of(double tiles, const KernelArgs& args, const KernelInfo& kernel) {
  const double band = std::min(tiles, static_cast<double>(args.group) * kernel.cluster_m);
  const double columns = std::min(tiles / band, static_cast<double>(args.tiles_n));
  return {tiles / columns, columns};
}

/// A cluster stays within a GPC, of about 16 units, so large ones leave some idle.
double resident_blocks(int cluster, const DeviceInfo& device) {
  constexpr std::array kClustersOn132 = {132, 66, 39, 30, 22, 17, 15, 15};
  return std::max(kClustersOn132.at(cluster - 1) * device.units / 132, 1) * cluster;
}

/// Neighbouring units fetch what they share only once, so the order of tiles matters.
double load_cycles(const KernelArgs& args, const KernelInfo& kernel, double busy_share) {
  const double line_bytes = kernel.tile_k * loaded_bytes(kernel);
  const double lines = shared_lines(kNeighbours, args, kernel);
  return line_bytes * std::max((kernel.tile_m + kernel.tile_n) / kUnitBytesPerCycle,
                               busy_share * lines / kNeighbourhoodBytesPerCycle);
}

double store_cycles(const Launch& launch, const KernelInfo& kernel) {
  const double outputs = kernel.tile_m * kernel.tile_n;
  const double through_shared_memory = outputs / 3.3;
  // Reducing a sum to its residue is taken to cost as much as storing two bytes.
  const double plain = outputs * (kernel.role == Role::modular ? 2 : size_of(kernel.signature.out_type)) / 24;
  if (launch.partials) return plain + 1.9 * through_shared_memory;
  return launch.args.splits == 1 ? plain : plain + through_shared_memory + 1330 + 180 * launch.args.splits;
}

/// What comes from memory a second time, as one wave's operands outgrow the cache.
double reread_bytes(const KernelArgs& args, const KernelInfo& kernel, const DeviceInfo& device) {
  const auto m = static_cast<double>(args.m), n = static_cast<double>(args.n);
  const double tiles = static_cast<double>(args.tiles_m) * args.tiles_n;
  const double wave = std::clamp(static_cast<double>(device.units) / args.splits, 1.0, tiles);
  const Span span = span_of(wave, args, kernel);
  const double lines = std::min(span.rows * kernel.tile_m, m) + std::min(span.columns * kernel.tile_n, n);
  const double line_bytes = static_cast<double>(args.k) * loaded_bytes(kernel);
  // Each half of the cache keeps a copy of its own.
  const double crowding = std::pow(2 * lines * line_bytes / std::max<double>(device.cache_bytes, 1), 2);
  const double again = std::max(tiles / wave * lines - (m + n), 0.0) * line_bytes * args.batch;
  return again * crowding / (1 + crowding);
}

}  // namespace

double shared_lines(double items, const KernelArgs& args, const KernelInfo& kernel) {
  const double tiles = std::max(1.0, items / args.splits);
  const Span span = span_of(tiles, args, kernel);
  return (span.rows * kernel.tile_m + span.columns * kernel.tile_n) * items / tiles;
}

double tma_launch_us(const Launch& launch, const KernelInfo& kernel, const DeviceInfo& device) {
  const KernelArgs& args = launch.args;
  if (args.groups != 0) return tma_launch_us(as_batch(launch, kernel), kernel, device);
  const double blocks = args.blocks, resident = resident_blocks(launch.cluster, device);
  const auto steps = static_cast<double>(launch.k_steps);
  const double maths = kernel.tile_m * kernel.tile_n * kernel.tile_k / kernel.cost.macs_per_cycle;
  const double loads = load_cycles(args, kernel, std::min(blocks, resident) / device.units);
  const double tile = steps * std::max({kLeastStepCycles, maths, loads}) + store_cycles(launch, kernel);
  const double cycles_per_us = device.clock_ghz * 1e3;
  const double busiest_unit = std::ceil(blocks / resident) * tile / cycles_per_us;
  const double power = kPowerShare * blocks * steps * maths / device.units / cycles_per_us;
  const double memory = (launch.bytes + reread_bytes(args, kernel, device)) /
                        (device.memory_gb_per_s * 1e3 * kMemoryEfficiency);
  // The three limits overlap, though never perfectly.
  const auto cube = [](double us) { return us * us * us; };
  return kStartUs + std::cbrt(cube(busiest_unit) + cube(power) + cube(memory)) +
         (launch.partials ? kReduceUs : 0);
}

}  // namespace gemmsmith
