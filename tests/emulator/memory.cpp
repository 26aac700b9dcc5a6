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

}  // namespace gemmsmith::emulator
