#include "codegen/families/tiled.h"

#include <algorithm>

namespace gemmsmith {
namespace {

constexpr int kVectorBytes = 16;
constexpr int kMostClusterSplits = 8;
constexpr int kColumnPadBytes = 16;  // In the panel of sums.
constexpr int kMostUsefulThreads = 512;
constexpr int kMostRegisters = 256;

int resident_blocks(const TiledKernel& kernel, const Architecture& arch, int shared) {
  const int useful = std::max(kMostUsefulThreads / kernel.threads, 4);
  return std::min(arch.blocks_per_unit(kernel.threads, kernel.registers, shared), useful);
}

/// The sums leave through the stages' memory. It grows for them, as far as that costs no resident block.
int shared_bytes(const TiledKernel& kernel, const Architecture& arch, Type type) {
  const Tiling& tiling = kernel.tiling;
  const int stages = tiling.stages * kernel.stage_bytes;
  const int blocks = resident_blocks(kernel, arch, stages);
  const int room =
      arch.shared_per_unit / std::max(blocks, 1) - (arch.shared_per_unit - arch.shared_per_block);
  int panel =
      tiling.k_groups * tiling.tile_n * (tiling.tile_m * size_of(accumulator_of(type)) + kColumnPadBytes);
  while (panel > std::max(room, stages)) panel /= 2;
  return std::max(stages, panel);
}

/// Fitted on an H100.
KernelCost cost_of(const TiledKernel& kernel, const Architecture& arch, int shared, Type type) {
  constexpr double kMemoryLatency = 700, kStartAndEnd = 3800, kSumBytesPerCycle = 8.3, kBusyWaves = 4.3;
  const Tiling& tiling = kernel.tiling;
  const double outputs = static_cast<double>(tiling.tile_m) * tiling.tile_n;
  // A block alone on its unit may have too few waves to keep the four schedulers busy.
  const double waves = static_cast<double>(kernel.threads) / arch.wave;
  const double alone = outputs * tiling.tile_k / kernel.macs_per_cycle * std::max(1.0, kBusyWaves / waves);
  const double sum_bytes = outputs * size_of(accumulator_of(type)) * (tiling.k_groups + 3) / 4;
  return {.macs_per_cycle = kernel.macs_per_cycle,
          .step_cycles = std::max(alone, kMemoryLatency / (tiling.stages - 1)),
          .tile_cycles = kStartAndEnd + sum_bytes / kSumBytesPerCycle,
          .blocks_per_unit = resident_blocks(kernel, arch, shared)};
}

}  // namespace

bool has_async_copies(const Architecture& arch) {
  return arch.platform == Platform::cuda && arch.version >= 80;
}

Tilings values_of(std::span<const Tiling> tilings, const Architecture& arch) {
  Tilings values;
  for (const Tiling& t : tilings) {
    values.insert({t.tile_m, t.tile_n, t.tile_k, t.patch_m, t.patch_n, t.k_groups,
                   has_async_copies(arch) ? t.stages : 2});
  }
  return values;
}

const char* why_unfit(const TiledKernel& kernel, const Architecture& arch, const Signature& signature) {
  const bool along_m = kernel.vector_a && !signature.trans_a, along_n = kernel.vector_b && signature.trans_b;
  if (along_m && signature.activation == Activation::swiglu) return "row m / 2 need not start a vector";
  if (along_n && signature.groups) return "a group need not start a vector";
  if (kernel.tiling.stages * kernel.stage_bytes > arch.shared_per_block)
    return "the stages do not fit in shared memory";
  if (kernel.registers > kMostRegisters || arch.blocks_per_unit(kernel.threads, kernel.registers, 0) == 0) {
    return "the sums and fragments do not fit in registers";
  }
  return nullptr;
}

KernelInfo describe_tiled(const TiledKernel& kernel, const Architecture& arch, const Signature& signature) {
  const Tiling& tiling = kernel.tiling;
  const int shared = shared_bytes(kernel, arch, signature.type);

  return {.tile_m = tiling.tile_m,
          .tile_n = tiling.tile_n,
          .tile_k = tiling.tile_k,
          .threads = kernel.threads,
          .shared_bytes = shared,
          .align_a = kernel.vector_a ? kVectorBytes : 1,
          .align_b = kernel.vector_b ? kVectorBytes : 1,
          .max_extent = INT32_MAX,
          .max_ld = INT32_MAX,
          .max_cluster_splits = arch.has_clusters() ? kMostClusterSplits : 1,
          .writes_partials = true,
          .dependent_launch = arch.has_clusters(),
          .pointer_arrays = true,
          .folds = !signature.trans_a && signature.activation != Activation::swiglu,
          .cost = cost_of(kernel, arch, shared, signature.type)};
}

}  // namespace gemmsmith
