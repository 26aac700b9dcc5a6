// The Lt descriptors that the application has made and not yet destroyed, by address.
#pragma once

#include "dropin/lock_free_table.h"

namespace gemmsmith::preload {

/// Thread-safe as far as the vendors' descriptors are: no thread may change one while another uses it.
template <class Descriptor>
class LiveDescriptors {
 public:
  struct Slot {
    Descriptor descriptor;
    std::atomic<const void*> address;  ///< Null while it is free for another descriptor of its bucket.
  };

  [[nodiscard]] Slot* find(const void* address) const {
    if (address == nullptr) return nullptr;
    return slots_.find(hash_of(address), [address](const Slot& slot) { return slot.address == address; });
  }

  void add(const void* address, const Descriptor& descriptor) {
    const auto claim = [address](Slot& slot) {
      const void* nobody = nullptr;
      return slot.address == nullptr && slot.address.compare_exchange_strong(nobody, address);
    };
    Slot* slot = find(address);
    if (slot == nullptr) slot = slots_.find(hash_of(address), claim);
    if (slot == nullptr) slot = &slots_.add(hash_of(address), descriptor, address);
    slot->descriptor = descriptor;
  }

  /// Returns whether it was there.
  bool remove(const void* address) {
    Slot* slot = find(address);
    if (slot != nullptr) slot->address.store(nullptr, std::memory_order_release);
    return slot != nullptr;
  }

 private:
  LockFreeTable<Slot, 14> slots_;
};

}  // namespace gemmsmith::preload
