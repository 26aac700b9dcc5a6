#include "tests/emulator/tma.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "tests/emulator/program.h"

namespace gemmsmith::emulator {

TensorMaps encode(const std::array<TensorView, 6>& views) {
  static_assert(sizeof(TensorView) <= sizeof(TensorMap));
  std::array<TensorMap, 6> maps{};
  for (size_t i = 0; i < views.size(); ++i) {
    const TensorView& view = views[i];
    if (view.base == nullptr) continue;
    if (std::max(view.box.inner, view.box.outer) > 256 ||
        view.box.inner * view.element_bytes != view.box.swizzle_bytes)
      throw Fault("a box is larger than TMA allows, or its rows are not as long as its swizzle");
    std::memcpy(&maps[i], &view, sizeof view);
  }
  return std::bit_cast<TensorMaps>(maps);
}

TensorView decode(const void* map) {
  TensorView view;
  std::memcpy(static_cast<void*>(&view), map, sizeof view);
  return view;
}

std::vector<Cell> cells_of(const TensorView& view, const int (&at)[4], unsigned shared) {
  if (view.base == nullptr) throw Fault("it uses a tensor map that the host left empty");
  const int row_bytes = view.box.swizzle_bytes;
  const int64_t first_byte = int64_t{at[0]} * view.element_bytes;
  if (first_byte % 16 != 0 || shared % 128 != 0) throw Fault("misaligned: a box");
  const auto holds = [&](int dimension, int64_t index) {
    return static_cast<uint64_t>(index) < view.extents[dimension];
  };

  std::vector<Cell> cells;
  for (int row = 0; row < view.box.outer; ++row) {
    const bool exists = at[0] >= 0 && holds(1, at[1] + row) && holds(2, at[2]) && holds(3, at[3]);
    const uint64_t line = reinterpret_cast<uint64_t>(view.base) + (at[1] + row) * view.stride_bytes[0] +
                          at[2] * view.stride_bytes[1] + at[3] * view.stride_bytes[2];
    for (int byte = 0; byte < row_bytes; byte += 16) {
      const int64_t left = static_cast<int64_t>(view.extents[0]) * view.element_bytes - first_byte - byte;
      cells.push_back({swizzled(shared + row * row_bytes + byte, row_bytes),
                       reinterpret_cast<char*>(line + first_byte + byte),
                       exists ? static_cast<int>(std::clamp<int64_t>(left, 0, 16)) : 0});
    }
  }
  return cells;
}

}  // namespace gemmsmith::emulator
