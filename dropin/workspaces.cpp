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

void Workspaces::lend(size_t bytes, Stream stream, const std::function<void(void*)>& launch) {
  const std::lock_guard lock(mutex_);
  const RelaxedCapture relaxed(gpu_);
  Slot& slot = slot_for(bytes, stream);
  // An equal handle may be another stream: each thread has a default one, and handles are reused.
  check(gpu_.await_event_in_stream(stream, slot.last_use, 0));
  slot.stream = stream;
  // HIP crashes in waiting for an event of the legacy stream, unless that goes by its other name.
  if (reinterpret_cast<uintptr_t>(stream) == kLegacyStream) stream = nullptr;
  try {
    launch(slot.buffer.get());
  } catch (const Error&) {
    gpu_.record_event(slot.last_use, stream);  // Some of its launches may have gone through.
    throw;
  }
  gpu_.record_event(slot.last_use, stream);  // If this fails, the device is lost; the call did run.
}

bool Workspaces::is_available(const Slot& slot, Stream stream) const {
  return slot.stream == stream || (may_ask_events() && gpu_.query_event(slot.last_use) == 0);
}

Workspaces::Slot& Workspaces::slot_for(size_t bytes, Stream stream) {
  const auto available = [&](const Slot& slot) { return is_available(slot, stream); };
  // The stream's own buffer first, as that needs no query.
  for (Slot& slot : slots_) {
    if (slot.bytes >= bytes && slot.stream == stream) return slot;
  }
  for (Slot& slot : slots_) {
    if (slot.bytes >= bytes && available(slot)) return slot;
  }
  make_room(bytes, available);
  if (held_ + bytes > cap_) {
    // Other streams hold the cap. Forwarding would make the result's bits depend on timing, so we take turns.
    const auto fitting =
        std::ranges::find_if(slots_, [bytes](const Slot& slot) { return slot.bytes >= bytes; });
    if (fitting != slots_.end()) {
      std::rotate(fitting, fitting + 1, slots_.end());  // So that the next stream takes another.
      return slots_.back();
    }
    make_room(bytes, [](const Slot&) { return true; });
  }
  return allocate(bytes);
}

/// Freeing waits for the device, so buffers that are too small go only when the cap demands it.
void Workspaces::make_room(size_t bytes, const std::function<bool(const Slot&)>& may_free) {
  for (Slot& slot : slots_) {
    if (held_ + bytes <= cap_ || slot.bytes == 0 || !may_free(slot)) continue;
    if (may_ask_events()) check(gpu_.await_event(slot.last_use));
    slot.buffer.reset();
    held_ -= std::exchange(slot.bytes, 0);
  }
}

Workspaces::Slot& Workspaces::allocate(size_t bytes) {
  auto slot = std::ranges::find(slots_, 0U, &Slot::bytes);
  if (slot == slots_.end()) {
    void* event = nullptr;
    check(gpu_.create_event(&event, kEventWithoutTiming));
    slot = slots_.insert(slot, {.last_use = event});
  }
  const size_t with_room_to_grow = std::min(bytes + bytes / 4, cap_ - held_);
  slot->buffer = device_.allocate(with_room_to_grow);
  held_ += slot->bytes = with_room_to_grow;
  return *slot;
}

}  // namespace gemmsmith::preload
