// A forked child has only the thread that forked, so a lock that another thread held would stay locked for
// ever, over data that is half changed. With these, fork waits for a moment when no lock is held.
#pragma once

#include <mutex>
#include <shared_mutex>

namespace gemmsmith {

/// While one lives, other threads' forks wait. They may nest.
class DelayFork {
 public:
  DelayFork() { begin(); }
  DelayFork(const DelayFork&) = delete;
  DelayFork& operator=(const DelayFork&) = delete;
  ~DelayFork() { end(); }

  static void begin();
  static void end();
};

class ForkSafeMutex {
 public:
  void lock() {
    DelayFork::begin();
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    DelayFork::end();
  }

 private:
  std::mutex mutex_;
};

/// One lock for the tables of selections, which are read often and seldom written. It is cheaper than a
/// ForkSafeMutex and as safe. Take no other lock while holding it.
std::shared_mutex& lookup_mutex();

/// Is higher in a child than it was in its parent, which tells inherited state from a process's own.
int fork_generation();

}  // namespace gemmsmith
