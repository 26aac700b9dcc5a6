#include "runtime/devices/thread_pool.h"

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>
#include <thread>
#include <vector>

#include "base/arithmetic.h"
#include "base/fork.h"

namespace gemmsmith {
namespace {

/// Long enough to bridge the gap between back-to-back launches; after it an idle thread costs nothing.
constexpr std::chrono::microseconds kSpinTime{100};

/// This thread's scratch memory, which only grows. Null if there is no memory for it.
char* scratch_of(size_t bytes) {
  constexpr int64_t kCacheLine = 64;
  thread_local std::unique_ptr<char, decltype(&std::free)> memory{nullptr, &std::free};
  thread_local size_t capacity = 0;
  if (memory == nullptr || bytes > capacity) {
    capacity = round_up(static_cast<int64_t>(bytes) + 1, kCacheLine);
    memory.reset(static_cast<char*>(std::aligned_alloc(kCacheLine, capacity)));
  }
  return memory.get();
}

struct BlockQueue {
  ThreadPool::Entry entry;
  const KernelArgs& args;
  unsigned blocks;
  size_t scratch_bytes;
  std::atomic<uint64_t> next = 0;

  void drain(char* scratch) {
    for (uint64_t block = next++; block < blocks; block = next++) entry(&args, block, scratch);
  }
};

}  // namespace

class ThreadPool::Workers {
 public:
  ~Workers() {
    stopping_ = true;
    announce();
    for (std::thread& thread : threads_) thread.join();
  }

  [[nodiscard]] bool are_inherited() const { return generation_ != fork_generation(); }

  /// Returns when the queue's blocks are done.
  void help_drain(BlockQueue& queue, char* scratch, int helpers) {
    const std::unique_lock has_helpers(caller_, std::try_to_lock);
    if (!has_helpers) return queue.drain(scratch);
    while (std::ssize(threads_) < helpers) threads_.emplace_back([this] { serve(); });
    queue_ = &queue;
    announce();
    queue.drain(scratch);
    queue_ = nullptr;
    await(finished_, [this] { return working_ == 0; });
  }

 private:
  void serve() {
    uint64_t seen = 0;
    while (!stopping_) {
      await(announced_, [&] { return announcements_ != seen || stopping_; });
      seen = announcements_;
      ++working_;
      if (BlockQueue* queue = queue_) {
        if (char* scratch = scratch_of(queue->scratch_bytes)) queue->drain(scratch);
      }
      if (--working_ == 0) {
        const std::lock_guard lock(sleep_);
        finished_.notify_one();
      }
    }
  }

  void announce() {
    const std::lock_guard lock(sleep_);
    ++announcements_;
    announced_.notify_all();
  }

  void await(std::condition_variable& signal, auto holds) {
    const auto end_of_spin = std::chrono::steady_clock::now() + kSpinTime;
    while (!holds()) {
      if (std::chrono::steady_clock::now() < end_of_spin) continue;
      std::unique_lock lock(sleep_);
      signal.wait(lock, holds);
      return;
    }
  }

  const int generation_ = fork_generation();
  std::mutex caller_;  ///< Held by the launch that has the threads.
  std::vector<std::thread> threads_;
  std::atomic<BlockQueue*> queue_ = nullptr;
  std::atomic<uint64_t> announcements_ = 0;
  std::atomic<int> working_ = 0;  ///< Threads that may be looking at the queue.
  std::atomic<bool> stopping_ = false;
  std::mutex sleep_;
  std::condition_variable announced_, finished_;
};

// Inherited workers are abandoned: their threads cannot be joined, and their locks may be held.
ThreadPool::~ThreadPool() {
  if (const Workers* workers = workers_; workers != nullptr && !workers->are_inherited()) delete workers;
}

ThreadPool::Workers& ThreadPool::workers_of_this_process() {
  Workers* current = workers_;
  if (current != nullptr && !current->are_inherited()) return *current;
  auto fresh = std::make_unique<Workers>();
  return workers_.compare_exchange_strong(current, fresh.get()) ? *fresh.release() : *current;
}

void ThreadPool::run(Entry entry, const KernelArgs& args, unsigned blocks, size_t scratch_bytes) {
  char* scratch = scratch_of(scratch_bytes);
  if (scratch == nullptr) throw std::bad_alloc();
  BlockQueue queue{entry, args, blocks, scratch_bytes};
  if (blocks <= 1) return queue.drain(scratch);
  workers_of_this_process().help_drain(queue, scratch, threads_ - 1);
}

}  // namespace gemmsmith
