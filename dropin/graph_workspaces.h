#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "base/fork.h"
#include "dropin/gpu.h"

namespace gemmsmith::preload {

/// Workspace for captured calls on one device. A buffer belongs to one stream of one graph until the graph
/// and all that were instantiated from it are gone, so graphs may replay side by side. It is plain memory: a
/// graph with allocation nodes could not be cloned or nested. Thread-safe.
class GraphWorkspaces {
 public:
  /// All graphs together may hold this many times the cap.
  static constexpr size_t kCapsInAll = 8;

  GraphWorkspaces(const Gpu& gpu, Device& device, size_t cap) : gpu_(gpu), device_(device), cap_(cap) {}

  /// For at most the cap, and a stream that is capturing. Throws Error if there is no room.
  void* lend(size_t bytes, Stream stream);
  /// Frees what no graph holds any more, if that exceeds the cap; less is kept for later graphs. Freeing
  /// waits for the device, so this is not for a stream that is capturing.
  void trim();

 private:
  /// Work that is captured in one lane runs in order.
  struct Lane {
    uint64_t capture;
    Stream stream;
    std::thread::id thread;  ///< Only for the handle that means each thread's own default stream.

    bool operator==(const Lane&) const = default;
  };

  struct Slot {
    Buffer buffer;
    size_t bytes = 0;
    Lane lane{};
    std::atomic<bool> in_graph = false;  ///< The driver clears it, from a thread of its own.
  };

  Slot& idle_slot(size_t bytes);

  const Gpu& gpu_;
  Device& device_;
  size_t cap_;
  std::atomic<size_t> held_ = 0;
  ForkSafeMutex mutex_;
  std::list<Slot> slots_;
};

}  // namespace gemmsmith::preload
