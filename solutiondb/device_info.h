#pragma once

#include <cstdint>
#include <string>

#include "problems/types.h"

namespace gemmsmith {

enum class Platform : uint8_t { cpu, cuda, hip };
constexpr Spellings<3> spellings(Platform) { return {"cpu", "cuda", "hip"}; }

/// A kind of device. Winners are keyed by model, architecture and units; the rest feeds the cost model.
struct DeviceInfo {
  Platform platform = Platform::cpu;
  std::string model;     ///< "NVIDIA H100 80GB HBM3"; for the CPU, its instruction set.
  std::string arch;      ///< "sm_90", "gfx942", "x86-64-v3".
  std::string features;  ///< AMD target features, such as "sramecc+:xnack-".
  int units = 1;         ///< Multiprocessors, compute units, or CPU threads in use.
  double clock_ghz = 1;
  double memory_gb_per_s = 1;
  int64_t cache_bytes = 0;  ///< The last level.
  int64_t memory_bytes = 0;

  [[nodiscard]] bool same_kind(const DeviceInfo& other) const {
    return model == other.model && arch == other.arch && units == other.units;
  }
};

}  // namespace gemmsmith
