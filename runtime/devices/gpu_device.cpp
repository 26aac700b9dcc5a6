#include "runtime/devices/gpu_device.h"

#include <fmt/core.h>

#include <algorithm>

namespace gemmsmith {

/// Makes the device current, and then puts back what the thread had.
class GpuDevice::Scope {
 public:
  explicit Scope(const GpuDevice& device) : device_(device), before_(device.current_context()) {
    if (before_ != device_.context_) device_.switch_to(device_.context_);
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    if (before_ != device_.context_) device_.switch_to(before_);
  }

 private:
  const GpuDevice& device_;
  Context before_;
};

class GpuDevice::GpuModule final : public Module {
 public:
  GpuModule(GpuDevice& device, const Kernel& kernel)
      : device_(device), code_(kernel.code), function_{nullptr, kernel.info} {
    const Scope scope(device);
    const std::string doing = fmt::format("loading {} (compiled for {})", kernel.info.name, kernel.arch);
    gpu::Handle module = nullptr;
    device.check(device.calls_.load_module(&module, code_.data()), doing);
    module_ = device.own(module, device.calls_.unload_module);
    // Under CUDA's lazy loading this is what loads the code, which a launch must not have to do.
    device.check(device.calls_.find_function(&function_.handle, module, kernel.info.name.c_str()), doing);
    device.check(device.prepare(function_), doing);
    device.check(device.calls_.blocks_per_unit(&blocks_per_unit_, function_.handle, kernel.info.threads,
                                               kernel.info.shared_bytes),
                 doing);
  }

  [[nodiscard]] int resident_blocks(int cluster) const override {
    if (cluster <= 1) return blocks_per_unit_ * device_.info_.units;
    const Scope scope(device_);
    return cluster * device_.resident_clusters(function_, cluster);
  }

  void launch(const Grid& grid, const Arguments& args, Stream stream) const override {
    const Scope scope(device_);
    if (const int status = device_.launch(function_, grid, args, stream); status != 0) {
      device_.check(status, "launching " + function_.info.name);
    }
  }

 private:
  const GpuDevice& device_;
  std::string code_;  ///< HIP does not promise to copy it.
  Owned module_;
  Function function_;
  int blocks_per_unit_ = 0;
};

class GpuDevice::GpuEvent final : public Event {
 public:
  GpuEvent(const GpuDevice& device, Owned event) : device_(device), event_(std::move(event)) {}

  void record(Stream stream) override {
    const Scope scope(device_);
    device_.check(device_.calls_.record_event(event_.get(), stream), "recording an event");
  }

  double microseconds_since(Event& earlier) override {
    const Scope scope(device_);
    device_.check(device_.calls_.await_event(event_.get()), "running kernels");
    float ms = 0;
    device_.check(device_.calls_.elapsed_ms(&ms, static_cast<GpuEvent&>(earlier).event_.get(), event_.get()),
                  "reading a timer");
    return 1e3 * ms;
  }

 private:
  const GpuDevice& device_;
  Owned event_;
};

GpuDevice::GpuDevice(Platform platform, int ordinal, const gpu::Calls& calls, const gpu::AttributeIds& ids)
    : ordinal_(ordinal), calls_(calls) {
  // Some devices, such as those that share the host's memory, leave some of these out.
  const auto figure = [this](int id) { return std::max(1, attribute(id)); };
  char name[256] = {};
  size_t memory_bytes = 0;
  calls.name(name, sizeof name - 1, ordinal);
  calls.total_memory(&memory_bytes, ordinal);
  info_ = {.platform = platform,
           .model = name,
           .units = figure(ids.units),
           .clock_ghz = figure(ids.clock_khz) / 1e6,
           .memory_gb_per_s = figure(ids.memory_clock_khz) / 1e6 * 2 * figure(ids.memory_bus_bits) / 8,
           .cache_bytes = attribute(ids.l2_bytes),
           .memory_bytes = static_cast<int64_t>(memory_bytes)};
}

void GpuDevice::check(int status, std::string_view doing) const {
  if (status == 0) return;
  const std::string message = fmt::format("{}:{} failed while {}: {} (error {})", name_of(info_.platform),
                                          ordinal_, doing, explain(status), status);
  if (status == gpu::kOutOfMemory) throw OutOfMemory(message);
  if (status == gpu::kSystemCallFailed || status == gpu::kIllegalDuringCapture) throw TransientError(message);
  throw Error(message);
}

int GpuDevice::attribute(int id) const {
  int value = 0;
  return calls_.attribute(&value, id, ordinal_) == 0 ? value : 0;
}

GpuDevice::Owned GpuDevice::own(gpu::Handle handle, int (*destroy)(gpu::Handle)) {
  return {handle, [device = shared_from_this(), destroy](gpu::Handle owned) {
            const Scope scope(*device);
            destroy(owned);
          }};
}

std::shared_ptr<Module> GpuDevice::load(const Kernel& kernel) {
  return std::make_shared<GpuModule>(*this, kernel);
}

Buffer GpuDevice::allocate(size_t bytes) {
  const Scope scope(*this);
  bytes = std::max<size_t>(bytes, 1);
  void* address = nullptr;
  check(calls_.allocate(&address, bytes), fmt::format("allocating {} bytes", bytes));
  auto* start = static_cast<std::byte*>(address);
  Buffer buffer(start, [this, memory = own(address, calls_.release), bytes](std::byte* owned) mutable {
    {
      const std::lock_guard lock(mutex_);
      allocations_.erase(owned + bytes);
    }
    memory.reset();
  });
  const std::lock_guard lock(mutex_);
  allocations_[start + bytes] = start;
  return buffer;
}

bool GpuDevice::allocated_here(const void* address) const {
  const std::lock_guard lock(mutex_);
  const auto next = allocations_.upper_bound(static_cast<const std::byte*>(address));
  return next != allocations_.end() && next->second <= address;
}

size_t GpuDevice::free_bytes() const {
  const Scope scope(*this);
  size_t free = 0, total = 0;
  check(calls_.memory_info(&free, &total), "asking for its free memory");
  return free;
}

void GpuDevice::copy(void* to, const void* from, size_t bytes, Stream stream) {
  if (bytes == 0) return;
  const Scope scope(*this);
  check(start_copy(to, from, bytes, stream), "copying");
  if (!allocated_here(to) || !allocated_here(from)) synchronize(stream);
}

void GpuDevice::fill(void* to, uint8_t value, size_t bytes, Stream stream) {
  if (bytes == 0) return;
  const Scope scope(*this);
  check(calls_.fill(to, value, bytes, stream), "filling memory");
}

OwnedStream GpuDevice::create_stream() {
  const Scope scope(*this);
  gpu::Handle stream = nullptr;
  check(calls_.create_stream(&stream, gpu::kNonBlockingStream), "creating a stream");
  return own(stream, calls_.destroy_stream);
}

void GpuDevice::synchronize(Stream stream) {
  const Scope scope(*this);
  check(calls_.await_stream(stream), "running kernels");
}

std::unique_ptr<Event> GpuDevice::create_event() {
  const Scope scope(*this);
  gpu::Handle event = nullptr;
  check(calls_.create_event(&event, 0), "creating an event");
  return std::make_unique<GpuEvent>(*this, own(event, calls_.destroy_event));
}

Graph GpuDevice::capture(Stream stream, const std::function<void()>& issue) {
  return capture_apart(stream, 1, issue);
}

Graph GpuDevice::capture_apart(Stream stream, int64_t count, const std::function<void()>& issue_call) {
  const Scope scope(*this);
  // Relaxed, since a vendor library may load code or allocate on its first call.
  check(calls_.begin_capture(stream, gpu::kRelaxedCapture), "starting a graph");
  gpu::Handle recorded = nullptr;
  Nodes ends_of_calls;
  try {
    for (int64_t i = 0; i < count; ++i) {
      if (i > 0) note_last_nodes(stream, ends_of_calls);
      issue_call();
    }
  } catch (...) {
    if (calls_.end_capture(stream, &recorded) == 0) calls_.destroy_recording(recorded);
    throw;
  }
  check(calls_.end_capture(stream, &recorded), "recording a graph");
  const Owned recording = own(recorded, calls_.destroy_recording);
  if (!ends_of_calls.empty()) await_in_full(recorded, ends_of_calls);

  gpu::Handle graph = nullptr;
  check(calls_.instantiate(&graph, recorded, 0), "building a graph");
  const Owned owned = own(graph, calls_.destroy_graph);
  check(upload(graph, stream), "uploading a graph");
  return [this, owned](Stream on) {
    const Scope replaying(*this);
    check(calls_.launch_graph(owned.get(), on), "launching a graph");
  };
}

}  // namespace gemmsmith
