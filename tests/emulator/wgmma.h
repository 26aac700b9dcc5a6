// One warp's quarter of a wgmma instruction.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace gemmsmith::emulator {

struct Wgmma {
  const char* text;  ///< Its PTX, which gives the shape and the types.
  uint64_t a, b;     ///< Descriptors of shared memory.
  bool add, mn_major_a, mn_major_b;
  std::array<void*, 32> sums;  ///< By lane.
};

/// For the `warp`th of a warpgroup. Each instruction's sum is exact until its one rounding, which for FP8
/// cuts it to 14 bits. Throws Fault.
void execute(const Wgmma& instruction, int warp, std::span<const char> shared);

}  // namespace gemmsmith::emulator
