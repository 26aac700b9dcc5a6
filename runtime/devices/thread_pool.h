#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "solutiondb/kernel_args.h"

namespace gemmsmith {

/// Runs the blocks of host kernels. The caller works too, and never waits for a thread to wake.
class ThreadPool {
 public:
  using Entry = void (*)(const KernelArgs* args, unsigned block, char* scratch);

  /// `threads` counts the caller. The others start with the first launch that can use them.
  explicit ThreadPool(int threads) : threads_(threads) {}
  ~ThreadPool();

  /// Returns when every block is done. While the pool serves one caller, others run their blocks alone.
  void run(Entry entry, const KernelArgs& args, unsigned blocks, size_t scratch_bytes);

 private:
  struct Job;

  void serve();
  void announce();
  template <class Condition>
  void await(std::condition_variable& signal, Condition holds);

  int threads_;
  std::mutex caller_;  ///< Held by the launch that has the workers.
  std::vector<std::thread> workers_;

  std::atomic<Job*> job_ = nullptr;
  std::atomic<uint64_t> announcements_ = 0;
  std::atomic<int> working_ = 0;  ///< Workers that may be looking at the job.
  std::atomic<bool> stopping_ = false;
  std::mutex sleep_;
  std::condition_variable announced_, finished_;
};

}  // namespace gemmsmith
