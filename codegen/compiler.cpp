#include "codegen/compiler.h"

#include <fmt/core.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "base/host.h"
#include "base/text.h"
#include "codegen/compilers/cache.h"
#include "codegen/compilers/compile_workers.h"
#include "codegen/generator.h"

namespace gemmsmith {
namespace {

struct Compilation {
  KernelPtr kernel;
  std::atomic<bool> taken = false;
  std::promise<KernelPtr> promise;
  std::shared_future<KernelPtr> result = promise.get_future();
};

}  // namespace

class Compiler::Pool {
 public:
  Pool(const Architecture& arch, int threads, std::chrono::duration<double> deadline)
      : arch_(arch),
        toolchain_(open_toolchain(arch.platform)),
        version_(toolchain_->version()),
        options_(toolchain_->options(arch.name)),
        fingerprint_(toolchain_->fingerprint() + '\n' + join(options_, " ") + '\n'),
        workers_(arch.platform, deadline),
        most_threads_(threads > 0 ? threads : usable_cores()) {
    toolchain_->require(arch.name);
  }

  ~Pool() {
    for (auto& thread : threads_) thread.request_stop();
    workers_.stop();
    threads_.clear();
    for (Compilation* job : queue_) {
      if (!job->taken) fail(*job, "compiling was stopped");
    }
  }

  [[nodiscard]] const std::string& version() const { return version_; }
  [[nodiscard]] std::string id_of(const std::string& source) const {
    return content_hash(fingerprint_ + tokens_of(source));
  }

  Compilation& job_for(const KernelPtr& kernel) {
    const std::string key = kernel->info.name + content_hash(kernel->source);
    const std::lock_guard lock(mutex_);
    Compilation& job = jobs_[key];
    if (!job.kernel) job.kernel = kernel;
    return job;
  }

  void enqueue(Compilation& job) {
    if (job.taken) return;
    const std::lock_guard lock(mutex_);
    queue_.push_back(&job);
    if (std::ssize(threads_) < most_threads_) {
      threads_.emplace_back([this](const std::stop_token& stop) {
        while (Compilation* next = dequeue(stop)) run(*next);
      });
    }
    queued_.notify_one();
  }

  /// Does nothing if another thread has begun it.
  void run(Compilation& job) {
    if (job.taken.exchange(true)) return;
    try {
      job.promise.set_value(build(*job.kernel));
    } catch (const std::exception& error) {
      fail(job, error.what());
    }
  }

 private:
  Compilation* dequeue(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    queued_.wait(lock, stop, [&] { return !queue_.empty(); });
    if (stop.stop_requested()) return nullptr;
    Compilation* job = queue_.front();
    queue_.pop_front();
    return job;
  }

  KernelPtr build(Kernel kernel) {
    if (kernel.source.empty()) kernel.source = generate_source(kernel.info.name, arch_);
    kernel.arch = arch_.name;
    kernel.id = id_of(kernel.source);
    kernel.compiler = version_;
    auto compiled = cache_.find(kernel.id);
    if (!compiled) {
      compiled = workers_.compile(kernel.source, options_);
      if (compiled->code.empty()) throw Error(std::string(trim(compiled->log)));
      cache_.add(kernel.id, *compiled);
    }
    kernel.resources = toolchain_->resources(*compiled);
    kernel.code = std::move(compiled->code);
    return std::make_shared<const Kernel>(std::move(kernel));
  }

  void fail(Compilation& job, std::string_view why) const {
    job.taken = true;
    job.promise.set_exception(std::make_exception_ptr(CompileError(fmt::format(
        "{} did not compile for {} with {}: {}", job.kernel->info.name, arch_.name, version_, why))));
  }

  const Architecture arch_;
  const std::unique_ptr<Toolchain> toolchain_;
  const std::string version_;
  const std::vector<std::string> options_;
  const std::string fingerprint_;  ///< All but the source that decides the code.
  const CompileCache cache_;
  CompileWorkers workers_;
  const int most_threads_;

  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::map<std::string, Compilation> jobs_;
  std::deque<Compilation*> queue_;
  std::vector<std::jthread> threads_;
};

Compiler::Compiler(const Architecture& arch, int workers, std::chrono::duration<double> deadline)
    : pool_(std::make_unique<Pool>(arch, workers, deadline)) {}

Compiler::~Compiler() = default;

const std::string& Compiler::version() const { return pool_->version(); }

std::string Compiler::id_of(const std::string& source) const { return pool_->id_of(source); }

std::shared_future<KernelPtr> Compiler::submit(const KernelPtr& kernel) {
  Compilation& job = pool_->job_for(kernel);
  pool_->enqueue(job);
  return job.result;
}

KernelPtr Compiler::compile(const KernelPtr& kernel) {
  Compilation& job = pool_->job_for(kernel);
  pool_->run(job);
  return std::shared_future(job.result).get();
}

}  // namespace gemmsmith
