#pragma once

#include <functional>
#include <vector>

#include "base/fork.h"
#include "dropin/gpu.h"

namespace gemmsmith::preload {

/// The drop-in's own workspace on one device. A buffer stays with a stream while that has work in it, so
/// streams neither share memory nor wait for each other. Never for a stream that is capturing: its graph
/// would keep the address. Thread-safe.
class Workspaces {
 public:
  Workspaces(const Gpu& gpu, Device& device, size_t cap) : gpu_(gpu), device_(device), cap_(cap) {}

  /// Calls `launch` with a buffer for what it puts on `stream`. Returns false if the cap or the device has no
  /// room for one.
  bool lend(size_t bytes, Stream stream, const std::function<void(void*)>& launch);

 private:
  struct Slot {
    Buffer buffer;  ///< Null in an empty slot.
    size_t bytes = 0;
    Stream stream = nullptr;
    void* last_use = nullptr;  ///< An event.
  };

  [[nodiscard]] bool is_available(const Slot& slot, Stream stream) const;
  Slot* find(size_t bytes, Stream stream);
  Slot* grow(size_t bytes, Stream stream);

  const Gpu& gpu_;
  Device& device_;
  size_t cap_;
  size_t held_ = 0;
  ForkSafeMutex mutex_;
  std::vector<Slot> slots_;
};

}  // namespace gemmsmith::preload
