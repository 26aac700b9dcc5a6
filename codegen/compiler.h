// Compiles kernels with NVRTC, hipRTC or the host compiler: in worker processes, and through a disk cache.
#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <string>

#include "base/error.h"
#include "codegen/architecture.h"
#include "solutiondb/kernel.h"

namespace gemmsmith {

/// One kernel did not compile, or its compiler crashed or hung. The message holds the compiler's log.
struct CompileError : Error {
  using Error::Error;
};

/// Thread-safe. Several processes may share the cache.
class Compiler {
 public:
  /// Throws InputError if there is no compiler for `arch`, or it lacks that architecture.
  /// `workers` of 0 means one for each core. A kernel that takes longer than `deadline` counts as a hang.
  explicit Compiler(const Architecture& arch, int workers = 0,
                    std::chrono::duration<double> deadline = std::chrono::minutes(5));
  ~Compiler();  ///< Drops what has not finished.

  /// Name and version.
  [[nodiscard]] const std::string& version() const;
  /// The identity that a kernel of this source would get.
  [[nodiscard]] std::string id_of(const std::string& source) const;

  /// Queues a kernel, first come first served, and once only. Its source is generated from its name unless it
  /// has one. The future throws CompileError.
  std::shared_future<KernelPtr> submit(const KernelPtr& kernel);
  /// The same, ahead of the queue, and waits.
  KernelPtr compile(const KernelPtr& kernel);

 private:
  class Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace gemmsmith
