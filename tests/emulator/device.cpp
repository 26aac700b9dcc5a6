#include "tests/emulator/device.h"

#include <fmt/core.h>

#include <chrono>
#include <cstring>

#include "codegen/generator.h"
#include "runtime/tensor_views.h"
#include "tests/emulator/program.h"
#include "tests/emulator/tma.h"

namespace gemmsmith::emulator {
namespace {

constexpr size_t kMemoryBytes = size_t{1} << 30;
constexpr int kMostBlocksInCluster = 8;

class EmulatedModule final : public Module {
 public:
  EmulatedModule(const Kernel& kernel, const Architecture& arch, std::shared_ptr<Memory> memory)
      : info_(kernel.info),
        arch_(arch),
        memory_(std::move(memory)),
        program_(info_.name, kernel.source.empty() ? generate_source(info_.name, arch) : kernel.source) {}

  // Few, so that persistent kernels take several tiles each.
  [[nodiscard]] int resident_blocks(int cluster) const override {
    return cluster <= (arch_.has_clusters() ? kMostBlocksInCluster : 1) ? 2 * cluster : 0;
  }

  void launch(const Grid& grid, const Arguments& args, Stream) const override {
    if (resident_blocks(grid.cluster) == 0) {
      throw Fault(fmt::format("{} has no clusters of {}", arch_.name, grid.cluster));
    }
    const TensorMaps maps = takes_tensor_maps(info_) ? encode(tensor_views(info_, args)) : TensorMaps{};
    run(program_,
        {grid.blocks, grid.cluster, info_.threads, arch_.wave, info_.shared_bytes, grid.overlap_previous},
        args, *memory_, takes_tensor_maps(info_) ? &maps : nullptr);
  }

 private:
  KernelInfo info_;
  const Architecture& arch_;
  std::shared_ptr<Memory> memory_;
  Program program_;
};

struct Moment final : Event {
  void record(Stream) override { time = std::chrono::steady_clock::now(); }
  double microseconds_since(Event& earlier) override {
    return std::chrono::duration<double, std::micro>(time - dynamic_cast<Moment&>(earlier).time).count();
  }
  std::chrono::steady_clock::time_point time;
};

class EmulatedDevice final : public Device {
 public:
  EmulatedDevice(const Architecture& arch, Loader loader) : arch_(arch), loader_(std::move(loader)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return arch_.typical; }
  [[nodiscard]] std::string driver_version() const override { return "emulator"; }

  std::shared_ptr<Module> load(const Kernel& kernel) override {
    if (kernel.info.shared_bytes > arch_.shared_per_block) {
      throw Fault(fmt::format("{} needs more shared memory than {} has", kernel.info.name, arch_.name));
    }
    if (loader_) return loader_(kernel, memory_);
    return std::make_shared<EmulatedModule>(kernel, arch_, memory_);
  }

  void make_current() override {}
  Buffer allocate(size_t bytes) override {
    void* buffer = bytes <= kMemoryBytes ? memory_->allocate(bytes) : nullptr;
    if (buffer == nullptr) throw OutOfMemory(fmt::format("the emulator has no room for {} bytes", bytes));
    return {static_cast<std::byte*>(buffer),
            [memory = memory_](std::byte* first) { memory->release(first); }};
  }
  [[nodiscard]] size_t free_bytes() const override { return kMemoryBytes; }
  void copy(void* to, const void* from, size_t bytes, Stream) override {
    std::memmove(to, from, bytes);
    memory_->note_write(to);
  }
  void fill(void* to, uint8_t value, size_t bytes, Stream) override {
    std::memset(to, value, bytes);
    memory_->note_write(to);
  }

  OwnedStream create_stream() override { return nullptr; }
  void synchronize(Stream) override {}
  std::unique_ptr<Event> create_event() override { return std::make_unique<Moment>(); }
  Graph capture(Stream, const std::function<void()>& issue) override {
    return [issue](Stream) { issue(); };
  }

 private:
  const Architecture& arch_;
  Loader loader_;
  std::shared_ptr<Memory> memory_ = std::make_shared<Memory>();
};

}  // namespace

std::shared_ptr<Device> open_device(std::string_view arch, Loader loader) {
  return std::make_shared<EmulatedDevice>(architecture(arch), std::move(loader));
}

}  // namespace gemmsmith::emulator
