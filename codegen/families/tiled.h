// What the fma and mma families have in common: the host's side of codegen/kernels/tiled/.
#pragma once

#include <span>

#include "codegen/family.h"

namespace gemmsmith {

/// How a block divides its work.
struct Tiling {
  int tile_m = 0, tile_n = 0, tile_k = 0;
  int patch_m = 0, patch_n = 0;  ///< The sums of one thread (fma) or one wave (mma).
  int k_groups = 1;              ///< Groups of threads that share out each K step.
  int stages = 2;

  bool operator==(const Tiling&) const = default;
  [[nodiscard]] int patches() const { return tile_m / patch_m * (tile_n / patch_n) * k_groups; }
};

/// A tiling, and what the family makes of it.
struct TiledKernel {
  Tiling tiling;
  bool vector_a = false, vector_b = false;  ///< Read 16 bytes at a time.
  int threads = 0;
  int registers = 0;    ///< Of a thread, about.
  int stage_bytes = 0;  ///< With padding.
  double macs_per_cycle = 0;
};

bool has_async_copies(const Architecture& arch);

/// For Rules::tilings. They are written for asynchronous copies: loads through registers need only two
/// stages.
Tilings values_of(std::span<const Tiling> tilings, const Architecture& arch);

/// Why its vectors could be misaligned, however well the operands are aligned, or the unit cannot hold one
/// such block; null if neither is so.
const char* why_unfit(const TiledKernel& kernel, const Architecture& arch, const Signature& signature);

KernelInfo describe_tiled(const TiledKernel& kernel, const Architecture& arch, const Signature& signature);

}  // namespace gemmsmith
