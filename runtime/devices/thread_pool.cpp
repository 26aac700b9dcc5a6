#include "runtime/devices/thread_pool.h"

#include <chrono>
#include <cstdlib>
#include <memory>
#include <new>

#include "problems/types.h"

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

}  // namespace

struct ThreadPool::Job {
  Entry entry;
  const KernelArgs& args;
  unsigned blocks;
  size_t scratch_bytes;
  std::atomic<uint64_t> next = 0;

  void take_blocks(char* scratch) {
    for (uint64_t block = next++; block < blocks; block = next++) entry(&args, block, scratch);
  }
};

ThreadPool::~ThreadPool() {
  stopping_ = true;
  announce();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run(Entry entry, const KernelArgs& args, unsigned blocks, size_t scratch_bytes) {
  char* scratch = scratch_of(scratch_bytes);
  if (scratch == nullptr) throw std::bad_alloc();
  Job job{entry, args, blocks, scratch_bytes};
  std::unique_lock has_workers(caller_, std::defer_lock);
  if (blocks <= 1 || !has_workers.try_lock()) {
    job.take_blocks(scratch);
    return;
  }

  while (std::ssize(workers_) + 1 < threads_) workers_.emplace_back([this] { serve(); });
  job_ = &job;
  announce();
  job.take_blocks(scratch);
  job_ = nullptr;
  await(finished_, [this] { return working_ == 0; });
}

void ThreadPool::serve() {
  uint64_t seen = 0;
  while (!stopping_) {
    await(announced_, [&] { return announcements_ != seen || stopping_; });
    seen = announcements_;
    ++working_;
    if (Job* job = job_) {
      if (char* scratch = scratch_of(job->scratch_bytes)) job->take_blocks(scratch);
    }
    if (--working_ == 0) {
      const std::lock_guard lock(sleep_);
      finished_.notify_one();
    }
  }
}

void ThreadPool::announce() {
  const std::lock_guard lock(sleep_);
  ++announcements_;
  announced_.notify_all();
}

template <class Condition>
void ThreadPool::await(std::condition_variable& signal, Condition holds) {
  const auto end_of_spin = std::chrono::steady_clock::now() + kSpinTime;
  while (!holds()) {
    if (std::chrono::steady_clock::now() < end_of_spin) continue;
    std::unique_lock lock(sleep_);
    signal.wait(lock, holds);
    return;
  }
}

}  // namespace gemmsmith
