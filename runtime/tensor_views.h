#pragma once

#include <array>
#include <cstdint>

#include "runtime/arguments.h"

namespace gemmsmith {

/// An operand as TMA is to see it. The box is {box.inner, box.outer, 1}.
struct TensorView {
  void* base = nullptr;  ///< Null if the launch does not use this operand's map.
  int element_bytes = 0;
  std::array<uint64_t, 3> extents{};  ///< Contiguous dimension, other dimension, batch.
  std::array<uint64_t, 2> stride_bytes{};
  Box box;
};

/// Whether the kernel takes TensorMaps as its second argument.
inline bool takes_tensor_maps(const KernelInfo& kernel) { return kernel.box_a.inner != 0; }

/// Of A, B and D.
std::array<TensorView, 3> tensor_views(const KernelInfo& kernel, const Arguments& arguments);

}  // namespace gemmsmith
