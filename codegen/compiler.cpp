#include "codegen/compiler.h"

#include <fmt/core.h>
#include <malloc.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <map>
#include <thread>

#include "base/files.h"
#include "base/host.h"
#include "base/processes/worker.h"
#include "base/text.h"
#include "codegen/compilers/toolchain.h"
#include "codegen/generator.h"

namespace gemmsmith {
namespace {

constexpr size_t kHashDigits = 32;

std::string content_hash(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

/// Compiled kernels on disk, shared by threads and processes. It only saves time, so nothing here fails: a
/// damaged entry is a miss, and a folder that cannot be written stays empty.
/// An entry is the hash of the rest, the compiler's log, a zero byte, and the code.
class CompileCache {
 public:
  CompileCache() : folder_(environment("GEMMSMITH_CACHE")) {
    if (folder_.empty()) folder_ = user_cache_folder();
    if (!folder_.empty()) folder_ += "/kernels/";
  }

  [[nodiscard]] std::optional<Compiled> find(const std::string& id) const {
    const std::string entry = folder_.empty() ? "" : file_bytes(folder_ + id);
    if (entry.size() <= kHashDigits) return std::nullopt;
    const std::string rest = entry.substr(kHashDigits);
    if (!entry.starts_with(content_hash(rest))) return std::nullopt;
    const size_t log_end = rest.find('\0');
    return Compiled{.code = rest.substr(log_end + 1), .log = rest.substr(0, log_end)};
  }

  void add(const std::string& id, const Compiled& compiled) const {
    const std::string rest = compiled.log.substr(0, compiled.log.find('\0')) + '\0' + compiled.code;
    if (!folder_.empty()) publish_file(folder_ + id, content_hash(rest) + rest);
  }

 private:
  std::string folder_;  ///< Empty for a user with no cache folder.
};

/// Toolchains run in worker processes, since they crash, hang, and hold global locks.
/// A request is {platform, temporary folder, source, options...}, and its reply is {code, log}.
const WorkerRole kCompile("compile", [](const Channel& parent) {
  // A compile frees some 100 MB, which the next would otherwise fault in again.
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  std::unique_ptr<Toolchain> toolchain;
  while (const auto request = parent.receive()) {
    setenv("TMPDIR", request->at(1).c_str(), 1);
    if (!toolchain) toolchain = open_toolchain(from_name<Platform>(request->at(0)).value());
    const Compiled compiled = toolchain->compile(request->at(2), {request->begin() + 3, request->end()});
    parent.send({compiled.code, compiled.log});
  }
});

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
      : arch_(arch), deadline_(deadline), most_threads_(threads > 0 ? threads : usable_cores()) {
    toolchain_->require(arch.name);
  }
  /// The threads then fail what is running or queued, and are joined.
  ~Pool() { closing_.request_stop(); }

  [[nodiscard]] const std::string& version() const { return toolchain_->version(); }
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
    if (std::ssize(threads_) < most_threads_) threads_.emplace_back([this] { serve_queue(); });
    queued_.notify_one();
  }

  /// Does nothing if another thread has begun it.
  void run(Compilation& job) {
    if (job.taken.exchange(true)) return;
    try {
      job.promise.set_value(build(*job.kernel));
    } catch (const std::exception& error) {
      job.promise.set_exception(std::make_exception_ptr(
          CompileError(fmt::format("{} did not compile for {} with {}: {}", job.kernel->info.name, arch_.name,
                                   version(), error.what()))));
    }
  }

 private:
  void serve_queue() {
    std::unique_lock lock(mutex_);
    while (queued_.wait(lock, closing_.get_token(), [this] { return !queue_.empty(); })) {
      Compilation& job = *queue_.front();
      queue_.pop_front();
      lock.unlock();
      run(job);
      lock.lock();
    }
  }

  void require_open() const {
    if (closing_.stop_requested()) throw Error("compiling was stopped");
  }

  KernelPtr build(Kernel kernel) {
    require_open();
    if (kernel.source.empty()) kernel.source = generate_source(kernel.info.name, arch_);
    kernel.arch = arch_.name;
    kernel.id = id_of(kernel.source);
    kernel.compiler = version();
    auto compiled = cache_.find(kernel.id);
    if (!compiled) {
      try {
        compiled = compile_in_worker(kernel.source);
      } catch (const WorkerKilled&) {
        require_open();
        compiled = compile_in_worker(kernel.source);  // The kernel is not to blame.
      }
      if (compiled->code.empty()) throw Error(std::string(trim(compiled->log)));
      cache_.add(kernel.id, *compiled);
    }
    kernel.resources = toolchain_->resources(*compiled);
    kernel.code = std::move(compiled->code);
    return std::make_shared<const Kernel>(std::move(kernel));
  }

  Compiled compile_in_worker(const std::string& source) {
    const TemporaryFolder folder;  // Ours, since a compiler that crashes does not clean up.
    Message request{std::string(name_of(arch_.platform)), folder.path(), source};
    request.insert(request.end(), options_.begin(), options_.end());
    const std::shared_ptr<Worker> worker = take_idle_worker();
    try {
      const std::stop_callback on_closing(closing_.get_token(), [&worker] { worker->abandon(); });
      worker->send(request);
      const auto reply = worker->receive(deadline_);
      if (!reply) throw Error(fmt::format("the compiler was stopped after {:g} s", deadline_.count()));
      const std::lock_guard lock(mutex_);
      idle_workers_.push_back(worker);
      return {.code = reply->at(0), .log = reply->at(1)};
    } catch (const Error&) {
      const std::lock_guard lock(mutex_);
      idle_workers_.clear();  // Whatever ended this one may have ended them too.
      throw;
    }
  }

  std::shared_ptr<Worker> take_idle_worker() {
    const std::lock_guard lock(mutex_);
    if (idle_workers_.empty()) return std::make_shared<Worker>(kCompile);
    std::shared_ptr<Worker> worker = idle_workers_.back();
    idle_workers_.pop_back();
    return worker;
  }

  const Architecture arch_;
  const std::chrono::duration<double> deadline_;
  const int most_threads_;
  const std::unique_ptr<Toolchain> toolchain_ = open_toolchain(arch_.platform);
  const std::vector<std::string> options_ = toolchain_->options(arch_.name);
  /// All but the source that decides the code.
  const std::string fingerprint_ = toolchain_->fingerprint() + '\n' + join(options_, " ") + '\n';
  const CompileCache cache_;
  std::stop_source closing_;

  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::map<std::string, Compilation> jobs_;
  std::deque<Compilation*> queue_;
  std::vector<std::shared_ptr<Worker>> idle_workers_;
  std::vector<std::jthread> threads_;  ///< Last, so that they end before what they use.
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
