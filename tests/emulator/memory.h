#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <set>

namespace gemmsmith::emulator {

/// What new memory holds: a NaN in every floating-point type.
constexpr int kPoison = 0xFF;

struct Extent {
  const void* first = nullptr;
  size_t bytes = 0;

  [[nodiscard]] bool holds(const void* address, size_t size) const {
    return size <= bytes &&
           reinterpret_cast<size_t>(address) - reinterpret_cast<size_t>(first) <= bytes - size;
  }
};

/// The global memory of an emulated GPU. Thread-safe.
class Memory {
 public:
  /// Poisoned, and aligned to 256 bytes. Null if there is no room.
  void* allocate(size_t bytes);
  /// False if `buffer` is not one.
  bool release(void* buffer);
  /// The last buffer that starts at or before `address`; empty if there is none.
  [[nodiscard]] Extent buffer_before(const void* address) const;

  /// A buffer is in flight from when it is allocated or written, as if by a kernel that has not ended, until
  /// a launch that does not overlap settles them all.
  void note_write(const void* address);
  void settle();
  [[nodiscard]] bool is_in_flight(const Extent& buffer) const;

 private:
  mutable std::mutex mutex_;
  std::map<const void*, size_t> buffers_;
  std::set<const void*> in_flight_;
};

}  // namespace gemmsmith::emulator
