#include "tests/emulator/memory.h"

#include <cstdlib>
#include <cstring>

#include "problems/types.h"

namespace gemmsmith::emulator {

void* Memory::allocate(size_t bytes) {
  constexpr size_t kGap = 4096;  // So that an overrun does not land in the next buffer.
  void* buffer = std::aligned_alloc(256, round_up(bytes, 256) + kGap);
  if (buffer == nullptr) return nullptr;
  std::memset(buffer, kPoison, bytes);
  const std::scoped_lock lock(mutex_);
  buffers_[buffer] = bytes;
  in_flight_.insert(buffer);
  return buffer;
}

bool Memory::release(void* buffer) {
  const std::scoped_lock lock(mutex_);
  if (buffers_.erase(buffer) == 0) return false;
  std::free(buffer);
  return true;
}

Extent Memory::buffer_before(const void* address) const {
  const std::scoped_lock lock(mutex_);
  auto found = buffers_.upper_bound(address);
  if (found == buffers_.begin()) return {};
  --found;
  return {found->first, found->second};
}

void Memory::note_write(const void* address) {
  const Extent buffer = buffer_before(address);
  const std::scoped_lock lock(mutex_);
  if (buffer.holds(address, 1)) in_flight_.insert(buffer.first);
}

void Memory::settle() {
  const std::scoped_lock lock(mutex_);
  in_flight_.clear();
}

bool Memory::is_in_flight(const Extent& buffer) const {
  const std::scoped_lock lock(mutex_);
  return in_flight_.contains(buffer.first);
}

}  // namespace gemmsmith::emulator
