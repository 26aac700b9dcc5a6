// Runs a toolchain in worker processes: compilers crash, hang, and hold global locks.
#pragma once

#include <chrono>
#include <list>
#include <mutex>

#include "base/processes/worker.h"
#include "codegen/compilers/toolchain.h"

namespace gemmsmith {

/// Thread-safe: there is a worker for each thread that is compiling.
class CompileWorkers {
 public:
  CompileWorkers(Platform platform, std::chrono::duration<double> deadline)
      : platform_(platform), deadline_(deadline) {}

  /// Throws Error if the compiler crashes or hangs. One that is killed from outside gets a second try.
  Compiled compile(const std::string& source, const std::vector<std::string>& options);
  /// Makes running and later compiles fail at once.
  void stop();

 private:
  using Workers = std::list<Worker>;
  Workers::iterator borrow();
  Compiled ask(const Message& request);

  Platform platform_;
  std::chrono::duration<double> deadline_;
  std::mutex mutex_;
  Workers idle_, busy_;
  bool stopped_ = false;
};

}  // namespace gemmsmith
