// The hash table for what every call of BLAS looks up, where a lock would cost more than the lookup.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace gemmsmith::preload {

/// Any threads may find and add at once, and a fork may come at any time. Entries never move and are never
/// freed, so applications can still call while they exit. Two threads may each add one for the same key; the
/// later is then found.
template <class Entry, unsigned kBucketBits>
class LockFreeTable {
 public:
  /// The first among the entries of that hash, and maybe others, for which `matches` is true; or null.
  [[nodiscard]] Entry* find(size_t hash, auto matches) const {
    for (Node* node = buckets_[bucket_of(hash)]; node != nullptr; node = node->next) {
      if (matches(node->entry)) return &node->entry;
    }
    return nullptr;
  }

  template <class... Fields>
  [[gnu::cold]] Entry& add(size_t hash, Fields&&... fields) {
    std::atomic<Node*>& first = buckets_[bucket_of(hash)];
    auto* node = new Node{first, {std::forward<Fields>(fields)...}};
    while (!first.compare_exchange_weak(node->next, node)) {
    }
    return node->entry;
  }

 private:
  struct Node {
    Node* next;
    Entry entry;
  };

  /// Mixes the bits, so that an address will do as a hash.
  static size_t bucket_of(uint64_t hash) { return hash * 0x9E3779B97F4A7C15U >> (64 - kBucketBits); }

  std::array<std::atomic<Node*>, size_t{1} << kBucketBits> buckets_{};
};

inline size_t hash_of(const void* address) { return reinterpret_cast<uintptr_t>(address); }

}  // namespace gemmsmith::preload
