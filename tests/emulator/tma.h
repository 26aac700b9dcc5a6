// What TMA moves where. A tensor map holds a TensorView as it is.
#pragma once

#include <vector>

#include "runtime/tensor_views.h"

namespace gemmsmith::emulator {

/// Throws Fault for a view that the driver would refuse.
TensorMaps encode(const std::array<TensorView, 6>& views);
TensorView decode(const void* map);

/// Where a byte of shared memory lies once rows of `row_bytes` are swizzled.
constexpr unsigned swizzled(unsigned address, unsigned row_bytes) {
  return address ^ (address >> 7 & (row_bytes / 16 - 1)) << 4;
}

/// 16 bytes of a box, of which the first `inside` lie in the tensor.
struct Cell {
  unsigned shared;
  char* global;
  int inside;
};

/// The cells of the box at these coordinates, which lies in shared memory from `shared` on. Throws Fault.
std::vector<Cell> cells_of(const TensorView& view, const int (&at)[4], unsigned shared);

}  // namespace gemmsmith::emulator
