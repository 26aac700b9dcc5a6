#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "problems/types.h"

namespace gemmsmith {

enum class Platform : uint8_t { cpu, cuda, hip };
constexpr Spellings<3> spellings(Platform) { return {"cpu", "cuda", "hip"}; }

/// A kind of device, for which winners are kept; see `same_kind`. The speeds feed the cost model.
struct DeviceInfo {
  Platform platform = Platform::cpu;
  std::string model;     ///< Such as "NVIDIA H100 80GB HBM3"; for the CPU, its instruction set.
  std::string arch;      ///< "sm_90", "gfx942", "x86-64-v3".
  std::string features;  ///< AMD target features, such as "sramecc+:xnack-".
  int units = 1;         ///< Multiprocessors, compute units, or CPU threads in use.
  double clock_ghz = 1;
  double memory_gb_per_s = 1;
  int64_t cache_bytes = 0;  ///< The last level.
  int64_t memory_bytes = 0;

  /// From the MI300 on, a GPU or its partition is several dies (XCDs), each with an L2 cache of its own.
  [[nodiscard]] int dies() const {
    if (!arch.starts_with("gfx94") && !arch.starts_with("gfx95")) return 1;
    const int per_die = arch.starts_with("gfx95") ? 32 : units % 38 == 0 ? 38 : 20;  // The last is an MI308X.
    return std::max(units / per_die, 1);
  }

  /// Whether timings on one hold for the other. Only the model tells an L40 from an L40S, but AMD's is no
  /// guide: any card may be "AMD Radeon Graphics" in a container. Drivers and ECC hold back up to an eighth
  /// of a GPU's memory.
  [[nodiscard]] bool same_kind(const DeviceInfo& other) const {
    const auto [less, more] = std::minmax(memory_bytes, other.memory_bytes);
    // The first release stored RDNA's units as HIP counts them, in pairs.
    const bool paired = arch.starts_with("gfx1") && (units == 2 * other.units || 2 * units == other.units);
    return arch == other.arch && (units == other.units || paired) &&
           (platform != Platform::cuda || model == other.model) &&
           (platform == Platform::cpu || less >= more - more / 8);
  }
};

}  // namespace gemmsmith
