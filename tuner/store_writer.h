#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "solutiondb/store.h"

namespace gemmsmith::tuner {

/// Writes to a store in the background, so that no device waits for the disk. Thread-safe.
class StoreWriter {
 public:
  using Write = std::function<void(Store&)>;

  /// A commit flushes the disk, so writes gather for `delay` and share one. A crash loses only those.
  explicit StoreWriter(Store store, std::chrono::milliseconds delay = std::chrono::milliseconds(500))
      : store_(std::move(store)), delay_(delay) {}

  /// Throws what an earlier write threw, as on a full disk.
  void post(Write write);
  /// After the last `post`: waits until all is committed, or throws as that does. Destruction waits too.
  void finish();

 private:
  void commit_until(const std::stop_token& stop);

  Store store_;
  std::chrono::milliseconds delay_;
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::vector<Write> queue_;
  std::exception_ptr error_;
  std::jthread thread_{[this](const std::stop_token& stop) { commit_until(stop); }};
};

}  // namespace gemmsmith::tuner
