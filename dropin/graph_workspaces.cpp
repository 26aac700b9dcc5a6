#include "dropin/graph_workspaces.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace gemmsmith::preload {

void* GraphWorkspaces::lend(size_t bytes, Stream stream) {
  const std::lock_guard lock(mutex_);
  const RelaxedCapture relaxed(gpu_);
  const Capture capture = gpu_.capture_on(stream);
  const bool per_thread = reinterpret_cast<uintptr_t>(stream) == kPerThreadStream;
  const Lane lane{capture.id, stream, per_thread ? std::this_thread::get_id() : std::thread::id()};
  for (const Slot& slot : slots_) {
    if (slot.in_graph && slot.lane == lane && slot.bytes >= bytes) return slot.buffer.get();
  }
  Slot& slot = idle_slot(bytes);
  slot.lane = lane;
  slot.in_graph = true;
  gpu_.call_when_gone(
      capture, [](void* released) { static_cast<Slot*>(released)->in_graph = false; }, &slot);
  return slot.buffer.get();
}

GraphWorkspaces::Slot& GraphWorkspaces::idle_slot(size_t bytes) {
  Slot* best = nullptr;
  for (Slot& slot : slots_) {
    if (!slot.in_graph && slot.bytes >= bytes && (best == nullptr || slot.bytes < best->bytes)) best = &slot;
  }
  if (best != nullptr) return *best;

  // A lane keeps the buffers that it has outgrown. In powers of two, they add up to less than its last.
  const size_t rounded = std::min(std::bit_ceil(bytes), cap_);
  if (held_ + rounded > kCapsInAll * cap_) {
    throw Error(fmt::format("graphs already hold {} MiB of workspace; raise GEMMSMITH_WORKSPACE_MIB",
                            held_.load() >> 20U));
  }
  Buffer buffer = device_.allocate(rounded);
  Slot& slot = slots_.emplace_back();
  slot.buffer = std::move(buffer);
  held_ += slot.bytes = rounded;
  return slot;
}

void GraphWorkspaces::trim() {
  if (held_ <= cap_) return;
  const std::lock_guard lock(mutex_);
  size_t idle = 0;
  for (const Slot& slot : slots_) idle += slot.in_graph ? 0 : slot.bytes;
  if (idle <= cap_) return;
  const RelaxedCapture relaxed(gpu_);
  slots_.remove_if([this](const Slot& slot) {
    if (slot.in_graph) return false;
    held_ -= slot.bytes;
    return true;
  });
}

}  // namespace gemmsmith::preload
