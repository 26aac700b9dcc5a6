#pragma once

#include <atomic>
#include <cstddef>

#include "solutiondb/kernel_args.h"

namespace gemmsmith {

/// Runs the blocks of host kernels. The caller works too, and never waits for a thread to wake.
/// A forked child, which inherits no threads, starts its own.
class ThreadPool {
 public:
  using Entry = void (*)(const KernelArgs* args, unsigned block, char* scratch);

  /// `threads` counts the caller. The others start with the first launch that can use them.
  explicit ThreadPool(int threads) : threads_(threads) {}
  ~ThreadPool();

  /// Returns when every block is done. While the pool serves one caller, others run their blocks alone.
  void run(Entry entry, const KernelArgs& args, unsigned blocks, size_t scratch_bytes);

 private:
  class Workers;

  Workers& workers_of_this_process();

  int threads_;
  std::atomic<Workers*> workers_ = nullptr;  ///< Owned, unless they were inherited.
};

}  // namespace gemmsmith
