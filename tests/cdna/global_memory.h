// The addresses that a launch may use. They are the host's own.
#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tests/cdna/listing.h"
#include "tests/emulator/memory.h"

namespace gemmsmith::cdna {

class GlobalMemory {
 public:
  /// The `constants` are the kernel's arguments and the like.
  GlobalMemory(const emulator::Memory& buffers, std::vector<emulator::Extent> constants)
      : buffers_(buffers), constants_(std::move(constants)) {}

  /// Throws Fault unless the bytes lie within one buffer.
  std::span<std::byte> access(uint64_t address, size_t bytes, bool writes) {
    auto* first = reinterpret_cast<std::byte*>(address);
    if (last_.holds(first, bytes)) return {first, bytes};
    for (const emulator::Extent& constant : constants_) {
      if (!writes && constant.holds(first, bytes)) return {first, bytes};
    }
    last_ = buffers_.buffer_before(first);
    if (last_.holds(first, bytes)) return {first, bytes};
    throw Fault(fmt::format("stray access: {} bytes at {} in a buffer of {}", bytes,
                            address - reinterpret_cast<uint64_t>(last_.first), last_.bytes));
  }

 private:
  const emulator::Memory& buffers_;
  std::vector<emulator::Extent> constants_;
  emulator::Extent last_;
};

}  // namespace gemmsmith::cdna
