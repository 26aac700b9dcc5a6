// Nearly every Lt call names an algorithm. This tells the heuristic's first from one that the program tuned.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>

#include "dropin/lock_free_table.h"
#include "dropin/lt_descriptors.h"

namespace gemmsmith::preload {

/// Goes by what the descriptors hold, as a program may keep the algorithm and make them anew. Thread-safe.
class DefaultAlgorithms {
 public:
  /// `algorithm` points to the vendor's struct.
  static size_t key_of(const blas::LtDialect& vendor, const LtOperation& operation, const LtMatrix& a,
                       const LtMatrix& d, const void* algorithm) {
    size_t key = std::hash<std::string_view>()({static_cast<const char*>(algorithm), vendor.algorithm_bytes});
    for (const int64_t field : std::initializer_list<int64_t>{
             operation.compute_type, operation.trans_a, operation.trans_b, operation.epilogue, a.type, d.type,
             a.rows, a.columns, d.columns, d.batch}) {
      key = key * 0x9E3779B97F4A7C15U + static_cast<size_t>(field);
    }
    return key;
  }

  [[nodiscard]] bool has(size_t key) const {
    return keys_.find(key, [key](size_t known) { return known == key; }) != nullptr;
  }

  /// Beyond the limit, an algorithm passes for the program's own, which is the cautious mistake.
  void add(size_t key) {
    constexpr size_t kMost = 1 << 17;
    if (!has(key) && count_++ < kMost) keys_.add(key, key);
  }

 private:
  LockFreeTable<size_t, 14> keys_;
  std::atomic<size_t> count_ = 0;
};

}  // namespace gemmsmith::preload
