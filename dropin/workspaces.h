#pragma once

#include <functional>
#include <vector>

#include "base/fork.h"
#include "dropin/gpu.h"

namespace gemmsmith::preload {

/// The drop-in's own workspace on one device. A buffer stays with a stream while that has work in it, so
/// streams wait for each other only if the cap leaves no other way. Never for a stream that is capturing: its
/// graph would keep the address. Thread-safe.
class Workspaces {
 public:
  Workspaces(const Gpu& gpu, Device& device, size_t cap) : gpu_(gpu), device_(device), cap_(cap) {}

  /// Calls `launch` with a buffer, of at most the cap, for what it puts on `stream`. Throws OutOfMemory if
  /// the device has no room for one.
  void lend(size_t bytes, Stream stream, const std::function<void(void*)>& launch);

 private:
  struct Slot {
    Buffer buffer;  ///< Null in an empty slot.
    size_t bytes = 0;
    Stream stream = nullptr;
    void* last_use = nullptr;  ///< An event.
  };

  /// HIP looks at the stream that an event was recorded on. The program may have destroyed that, or be
  /// capturing on it, and the capture would fail. A stream's wait for such an event can only be refused.
  [[nodiscard]] bool may_ask_events() const { return gpu_.platform != Platform::hip; }
  [[nodiscard]] bool is_available(const Slot& slot, Stream stream) const;
  Slot& slot_for(size_t bytes, Stream stream);
  void make_room(size_t bytes, const std::function<bool(const Slot&)>& may_free);
  Slot& allocate(size_t bytes);

  const Gpu& gpu_;
  Device& device_;
  size_t cap_;
  size_t held_ = 0;
  ForkSafeMutex mutex_;
  std::vector<Slot> slots_;
};

}  // namespace gemmsmith::preload
