// Hardware facts, in one table.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "solutiondb/device_info.h"

namespace gemmsmith {

enum class MatrixUnit : uint8_t { none, mma_sync, mfma, wmma };

struct Architecture {
  std::string name;
  Platform platform = Platform::cpu;
  int version = 0;  ///< 90 for sm_90, 0x942 for gfx942; on a CPU, the bytes of a vector register.
  MatrixUnit matrix_unit = MatrixUnit::none;
  int wave = 1;
  int shared_per_block = 0;  ///< Bytes.
  int shared_per_unit = 0;
  int registers_per_unit = 0;  ///< Of 32 bits.

  /// Peak multiply-adds per cycle of one compute unit; 0 where the instruction is absent.
  struct Rates {
    double fma_f32 = 0, fma_f64 = 0, matrix_f16 = 0, matrix_f32 = 0, matrix_f64 = 0;
  } rates;

  /// A common device of this architecture, for predictions without one.
  DeviceInfo typical;

  [[nodiscard]] bool is_gpu() const { return platform != Platform::cpu; }
  [[nodiscard]] bool is_hopper() const { return platform == Platform::cuda && version == 90; }
  /// Thread block clusters and programmatic dependent launch (PDL).
  [[nodiscard]] bool has_clusters() const { return platform == Platform::cuda && version >= 90; }
  /// How many blocks fit on one unit.
  [[nodiscard]] int blocks_per_unit(int threads, int registers, int shared_bytes) const;
};

const std::vector<Architecture>& known_architectures();

/// A well-formed name outside the table ("sm_120", "gfx1032") gets cautious facts, and it is for the compiler
/// to refuse it. Anything else throws InputError. Target features after a colon are ignored.
const Architecture& architecture(std::string_view name);

}  // namespace gemmsmith
