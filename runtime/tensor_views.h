#pragma once

#include <array>
#include <cstdint>

#include "runtime/arguments.h"

namespace gemmsmith {

/// An operand as TMA is to see it. The box is {box.inner, box.outer, 1, 1}.
struct TensorView {
  void* base = nullptr;   ///< Null if the launch does not use this operand's map.
  int element_bytes = 0;  ///< Only TF32 has 4, and TMA rounds to it.
  int rank = 0;
  std::array<uint64_t, 4> extents{};  ///< The contiguous dimension, the other, and two for the batch.
  std::array<uint64_t, 3> stride_bytes{};
  Box box;
};

/// Whether the kernel takes TensorMaps as its second argument.
inline bool takes_tensor_maps(const KernelInfo& kernel) { return kernel.box_a.inner != 0; }

/// In the order of TensorMaps.
std::array<TensorView, 6> tensor_views(const KernelInfo& kernel, const Arguments& arguments);

}  // namespace gemmsmith
