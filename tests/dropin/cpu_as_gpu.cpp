// Takes the place of the runtime's own open_device when the drop-in is linked for tests.
#include <atomic>

#include "base/error.h"
#include "base/host.h"
#include "runtime/devices/cpu_device.h"

namespace gemmsmith {
namespace {

/// FAILING_LAUNCH=N has the process's Nth launch fail.
struct FallibleModule : Module {
  std::shared_ptr<Module> real;

  [[nodiscard]] int resident_blocks(int cluster) const override { return real->resident_blocks(cluster); }
  void launch(const Grid& grid, const Arguments& arguments, Stream stream) const override {
    static std::atomic<int64_t> left = number_variable("FAILING_LAUNCH", 0, 100);
    if (--left == 0) throw Error("the launch was refused");
    real->launch(grid, arguments, stream);
  }
};

struct FallibleDevice : Device {
  std::shared_ptr<Device> cpu = open_cpu_device();

  std::shared_ptr<Module> load(const Kernel& kernel) override {
    auto module = std::make_shared<FallibleModule>();
    module->real = cpu->load(kernel);
    return module;
  }
  [[nodiscard]] const DeviceInfo& info() const override { return cpu->info(); }
  [[nodiscard]] std::string driver_version() const override { return cpu->driver_version(); }
  void make_current() override { cpu->make_current(); }
  Buffer allocate(size_t bytes) override { return cpu->allocate(bytes); }
  [[nodiscard]] size_t free_bytes() const override { return cpu->free_bytes(); }
  void copy(void* to, const void* from, size_t bytes, Stream s) override { cpu->copy(to, from, bytes, s); }
  void fill(void* to, uint8_t value, size_t bytes, Stream s) override { cpu->fill(to, value, bytes, s); }
  OwnedStream create_stream() override { return cpu->create_stream(); }
  void synchronize(Stream s) override { cpu->synchronize(s); }
  std::unique_ptr<Event> create_event() override { return cpu->create_event(); }
  Graph capture(Stream s, const std::function<void()>& issue) override { return cpu->capture(s, issue); }
};

}  // namespace

std::shared_ptr<Device> open_device(const std::string&) { return std::make_shared<FallibleDevice>(); }

}  // namespace gemmsmith
