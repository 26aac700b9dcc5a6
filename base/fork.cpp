#include "base/fork.h"

#include <pthread.h>

#include <memory>

namespace gemmsmith {
namespace {

struct Locks {
  std::shared_mutex delays;  ///< Shared by the threads that delay a fork.
  std::shared_mutex lookups;
  int generation = 0;
};

thread_local int own_delays = 0;

Locks& locks();

void before_fork() {
  // A library that we call under a DelayFork may fork, to start a helper. It must not wait for itself.
  if (own_delays == 0) locks().delays.lock();
  locks().lookups.lock();
}

void in_parent() {
  locks().lookups.unlock();
  if (own_delays == 0) locks().delays.unlock();
}

/// The locks know their owner by a thread id, which has changed, so they are made anew.
void in_child() {
  std::construct_at(&locks().delays);
  std::construct_at(&locks().lookups);
  if (own_delays != 0) locks().delays.lock_shared();
  ++locks().generation;
}

Locks& locks() {
  static Locks& all = []() -> Locks& {
    auto* made = new Locks;  // Never destroyed: applications call us while they exit.
    pthread_atfork(before_fork, in_parent, in_child);
    return *made;
  }();
  return all;
}

}  // namespace

void DelayFork::begin() {
  if (own_delays++ == 0) locks().delays.lock_shared();
}

void DelayFork::end() {
  if (--own_delays == 0) locks().delays.unlock_shared();
}

std::shared_mutex& lookup_mutex() { return locks().lookups; }

int fork_generation() { return locks().generation; }

}  // namespace gemmsmith
