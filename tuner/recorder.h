#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "solutiondb/store.h"

namespace gemmsmith::tuner {

/// Writes to a store in the background, so that no device waits for the disk. Whatever gathers during one
/// commit goes into the next. Thread-safe.
class Recorder {
 public:
  using Write = std::function<void(Store&)>;

  explicit Recorder(Store store) : store_(std::move(store)) {}

  /// Throws what an earlier write threw, as on a full disk.
  void post(Write write);
  /// Waits until all is committed, or throws as `post` does. Destruction waits too.
  void flush();

 private:
  void commit_until(const std::stop_token& stop);

  Store store_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Write> queue_;
  bool committing_ = false;
  std::exception_ptr error_;
  std::jthread thread_{[this](const std::stop_token& stop) { commit_until(stop); }};
};

}  // namespace gemmsmith::tuner
