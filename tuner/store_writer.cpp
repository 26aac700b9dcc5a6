#include "tuner/store_writer.h"

#include <utility>

namespace gemmsmith::tuner {

void StoreWriter::post(Write write) {
  const std::scoped_lock lock(mutex_);
  if (error_) std::rethrow_exception(error_);
  queue_.push_back(std::move(write));
  changed_.notify_all();
}

void StoreWriter::flush() {
  std::unique_lock lock(mutex_);
  ++flushing_;
  changed_.notify_all();
  changed_.wait(lock, [this] { return error_ || (queue_.empty() && !committing_); });
  --flushing_;
  if (error_) std::rethrow_exception(error_);
}

void StoreWriter::commit_until(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!error_ && changed_.wait(lock, stop, [this] { return !queue_.empty(); })) {
    changed_.wait_for(lock, stop, delay_, [this] { return flushing_ > 0; });
    const std::vector<Write> writes = std::exchange(queue_, {});
    committing_ = true;
    lock.unlock();
    std::exception_ptr error;
    try {
      store_.transaction([&] {
        for (const Write& write : writes) write(store_);
      });
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    error_ = error;
    committing_ = false;
    changed_.notify_all();
  }
}

}  // namespace gemmsmith::tuner
