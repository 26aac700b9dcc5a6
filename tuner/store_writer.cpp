#include "tuner/store_writer.h"

#include <utility>

namespace gemmsmith::tuner {

void StoreWriter::post(Write write) {
  const std::scoped_lock lock(mutex_);
  if (error_) std::rethrow_exception(error_);
  queue_.push_back(std::move(write));
  posted_.notify_all();
}

void StoreWriter::finish() {
  thread_.request_stop();
  thread_.join();
  if (error_) std::rethrow_exception(error_);
}

// A stop only ends the waiting: what is queued is still committed.
void StoreWriter::commit_until(const std::stop_token& stop) try {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [this] { return !queue_.empty(); })) {
    posted_.wait_for(lock, stop, delay_, [] { return false; });
    const std::vector<Write> writes = std::exchange(queue_, {});
    lock.unlock();
    store_.transaction([&] {
      for (const Write& write : writes) write(store_);
    });
    lock.lock();
  }
} catch (...) {
  const std::scoped_lock lock(mutex_);
  error_ = std::current_exception();
}

}  // namespace gemmsmith::tuner
