#include "runtime/devices/cpu_device.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "base/host.h"
#include "base/text.h"
#include "runtime/devices/thread_pool.h"

namespace gemmsmith {
namespace {

/// The instruction sets whose code this machine runs, best last.
std::vector<std::string> instruction_sets() {
#if defined(__x86_64__)
  std::vector<std::string> sets{"x86-64-v2"};
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return sets;
  }
  sets.emplace_back("x86-64-v3");
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq")) {
    sets.emplace_back("x86-64-v4");
  }
  return sets;
#elif defined(__aarch64__)
  return {"aarch64"};
#else
#error "The cpu device needs x86-64 or AArch64"
#endif
}

int thread_count() {
  constexpr int kMostThreads = 1024;
  if (const char* text = std::getenv("GEMMSMITH_THREADS"); text != nullptr && *text != '\0') {
    const int64_t count = to_integer(text).value_or(0);
    if (count >= 1 && count <= kMostThreads) return static_cast<int>(count);
    throw InputError(fmt::format("GEMMSMITH_THREADS is {}; set it to a number from 1 to {}, or unset it",
                                 in_quotes(text), kMostThreads));
  }
  return usable_cores();
}

DeviceInfo describe_host() {
  const std::string arch = instruction_sets().back();
  const int threads = thread_count();
  // Clock and bandwidth are nominal: they vary from moment to moment, and only rank kernels.
  return {.platform = Platform::cpu,
          .model = arch,
          .arch = arch,
          .units = threads,
          .clock_ghz = 3,
          .memory_gb_per_s = std::min(15.0 * threads, 100.0),
          .cache_bytes = std::max<int64_t>(sysconf(_SC_LEVEL3_CACHE_SIZE), 4 << 20),
          .memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
}

/// A shared library loaded from memory.
class HostModule final : public Module {
 public:
  HostModule(const Kernel& kernel, std::shared_ptr<ThreadPool> pool, int threads)
      : pool_(std::move(pool)), threads_(threads), info_(kernel.info) {
    const auto fail = [&](const char* why) {
      throw Error(fmt::format("cannot load the kernel {}: {}", kernel.info.name, why));
    };
    const int descriptor = memfd_create("gemmsmith-kernel", MFD_CLOEXEC);
    if (descriptor >= 0) file_.reset(fdopen(descriptor, "w"));
    if (file_ == nullptr ||
        write(descriptor, kernel.code.data(), kernel.code.size()) != std::ssize(kernel.code)) {
      fail(std::strerror(errno));
    }
    library_.reset(dlopen(fmt::format("/proc/self/fd/{}", descriptor).c_str(), RTLD_NOW | RTLD_LOCAL));
    if (library_ == nullptr) fail(dlerror());
    entry_ = reinterpret_cast<ThreadPool::Entry>(dlsym(library_.get(), kernel.info.name.c_str()));
    if (entry_ == nullptr) fail("its code has no function of that name");
  }

  [[nodiscard]] int resident_blocks(int cluster) const override { return cluster == 1 ? threads_ : 0; }
  void launch(const Grid& grid, const Arguments& args, Stream) const override {
    pool_->run(entry_, ParameterList(info_, args).first(), grid.blocks, info_.shared_bytes);
  }

 private:
  std::shared_ptr<ThreadPool> pool_;
  int threads_;
  KernelInfo info_;
  /// Stays open: the loader knows a library by its path, so no other may get this descriptor meanwhile.
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, &std::fclose};
  std::unique_ptr<void, int (*)(void*)> library_{nullptr, &dlclose};
  ThreadPool::Entry entry_ = nullptr;
};

class HostEvent final : public Event {
 public:
  void record(Stream) override { time_ = std::chrono::steady_clock::now(); }
  double microseconds_since(Event& earlier) override {
    return std::chrono::duration<double, std::micro>(time_ - static_cast<HostEvent&>(earlier).time_).count();
  }

 private:
  std::chrono::steady_clock::time_point time_;
};

class CpuDevice final : public Device {
 public:
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] std::string driver_version() const override { return ""; }

  std::shared_ptr<Module> load(const Kernel& kernel) override {
    if (std::ranges::count(instruction_sets(), kernel.arch) == 0) {
      throw Error(fmt::format("cannot load the kernel {}: it is for {}, and this CPU is {}", kernel.info.name,
                              kernel.arch, info_.arch));
    }
    return std::make_shared<HostModule>(kernel, pool_, info_.units);
  }

  void make_current() override {}
  Buffer allocate(size_t bytes) override {
    // Mapped, so that the gaps of a huge leading dimension take no memory.
    const size_t length = std::max<size_t>(bytes, 1);
    void* memory = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw OutOfMemory(fmt::format("cpu: cannot allocate {} bytes", bytes));
    return {static_cast<std::byte*>(memory), [length](std::byte* first) { munmap(first, length); }};
  }
  [[nodiscard]] size_t free_bytes() const override {
    // Unlike the count of free pages, this includes the file cache, which Linux gives up on demand.
    std::ifstream memory("/proc/meminfo");
    std::string word;
    while (memory >> word && word != "MemAvailable:") {
    }
    int64_t kib = 0;
    return memory >> kib ? std::min(kib * 1024, info_.memory_bytes) : info_.memory_bytes;
  }
  void copy(void* to, const void* from, size_t bytes, Stream) override {
    if (bytes != 0) std::memmove(to, from, bytes);
  }
  void fill(void* to, uint8_t value, size_t bytes, Stream) override {
    if (bytes != 0) std::memset(to, value, bytes);
  }

  OwnedStream create_stream() override { return nullptr; }
  void synchronize(Stream) override {}
  std::unique_ptr<Event> create_event() override { return std::make_unique<HostEvent>(); }
  Graph capture(Stream, const std::function<void()>& issue) override {
    return [issue](Stream) { issue(); };
  }

 private:
  DeviceInfo info_ = describe_host();
  std::shared_ptr<ThreadPool> pool_ = std::make_shared<ThreadPool>(info_.units);
};

}  // namespace

std::shared_ptr<Device> open_cpu_device() { return std::make_shared<CpuDevice>(); }

}  // namespace gemmsmith
