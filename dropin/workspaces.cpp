#include "dropin/workspaces.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace gemmsmith::preload {
namespace {

void check(int status) {
  if (status != 0)
    throw Error(fmt::format("ordering the workspace failed with the driver's error {}", status));
}

}  // namespace

bool Workspaces::lend(size_t bytes, Stream stream, const std::function<void(void*)>& launch) {
  const std::lock_guard lock(mutex_);
  const RelaxedCapture relaxed(gpu_);
  Slot* slot = find(bytes, stream);
  if (slot == nullptr) slot = grow(bytes, stream);
  if (slot == nullptr) return false;
  // An equal handle may be another stream: each thread has a default one, and handles are reused.
  check(gpu_.await_event_in_stream(stream, slot->last_use, 0));
  slot->stream = stream;
  try {
    launch(slot->buffer.get());
  } catch (const Error&) {
    gpu_.record_event(slot->last_use, stream);  // Some of its launches may have gone through.
    throw;
  }
  gpu_.record_event(slot->last_use, stream);  // If this fails, the device is lost; the call did run.
  return true;
}

bool Workspaces::is_available(const Slot& slot, Stream stream) const {
  return slot.stream == stream || gpu_.query_event(slot.last_use) == 0;
}

/// The stream's own buffer first, as that needs no query.
Workspaces::Slot* Workspaces::find(size_t bytes, Stream stream) {
  for (Slot& slot : slots_) {
    if (slot.bytes >= bytes && slot.stream == stream) return &slot;
  }
  for (Slot& slot : slots_) {
    if (slot.bytes >= bytes && is_available(slot, stream)) return &slot;
  }
  return nullptr;
}

Workspaces::Slot* Workspaces::grow(size_t bytes, Stream stream) {
  // Freeing waits for the device, so buffers that are too small go only when the cap demands it.
  for (Slot& slot : slots_) {
    if (held_ + bytes <= cap_ || slot.bytes == 0 || !is_available(slot, stream)) continue;
    check(gpu_.await_event(slot.last_use));
    slot.buffer.reset();
    held_ -= std::exchange(slot.bytes, 0);
  }
  if (held_ + bytes > cap_) return nullptr;

  auto slot = std::ranges::find(slots_, 0U, &Slot::bytes);
  if (slot == slots_.end()) {
    void* event = nullptr;
    check(gpu_.create_event(&event, kEventWithoutTiming));
    slot = slots_.insert(slot, {.last_use = event});
  }
  const size_t with_room_to_grow = std::min(bytes + bytes / 4, cap_ - held_);
  try {
    slot->buffer = device_.allocate(with_room_to_grow);
  } catch (const OutOfMemory&) {
    return nullptr;
  }
  held_ += slot->bytes = with_room_to_grow;
  return &*slot;
}

}  // namespace gemmsmith::preload
