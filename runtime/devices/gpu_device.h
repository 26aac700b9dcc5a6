// All that the cuda and hip devices have in common.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "runtime/device.h"
#include "runtime/devices/gpu_api.h"

namespace gemmsmith {

class GpuDevice : public Device, public std::enable_shared_from_this<GpuDevice> {
 public:
  [[nodiscard]] const DeviceInfo& info() const final { return info_; }
  std::shared_ptr<Module> load(const Kernel& kernel) override;
  void make_current() final { switch_to(context_); }
  Buffer allocate(size_t bytes) override;
  [[nodiscard]] size_t free_bytes() const final;
  void copy(void* to, const void* from, size_t bytes, Stream stream) final;
  void fill(void* to, uint8_t value, size_t bytes, Stream stream) final;
  OwnedStream create_stream() final;
  void synchronize(Stream stream) final;
  std::unique_ptr<Event> create_event() final;
  Graph capture(Stream stream, const std::function<void()>& issue) final;
  /// As `capture`, of `count` calls in a row. Each starts only when the one before has finished, even if its
  /// first launch asks to overlap; launches within a call overlap as they ask.
  Graph capture_apart(Stream stream, int64_t count, const std::function<void()>& issue_call);

 protected:
  /// What a thread has current: a CUDA context, or a HIP device's number.
  using Context = intptr_t;

  /// Of a graph that is not yet instantiated.
  using Nodes = std::set<gpu::Handle>;

  /// A loaded kernel.
  struct Function {
    gpu::Handle handle;
    KernelInfo info;
  };

  /// Fills `info_` but for the architecture, taking memory to move two bits a clock on each line.
  GpuDevice(Platform platform, int ordinal, const gpu::Calls& calls, const gpu::AttributeIds& ids);

  /// Throws Error, or one of its kinds in device.h, unless `status` is success.
  void check(int status, std::string_view doing) const;
  [[nodiscard]] int attribute(int id) const;

  // What each vendor does in its own way. Those that return an int return a status.
  [[nodiscard]] virtual std::string explain(int status) const = 0;
  [[nodiscard]] virtual Context current_context() const = 0;
  virtual void switch_to(Context context) const = 0;
  virtual int start_copy(void* to, const void* from, size_t bytes, Stream stream) const = 0;
  [[nodiscard]] virtual int prepare(const Function&) const { return 0; }
  /// For clusters of more than one block.
  [[nodiscard]] virtual int resident_clusters(const Function&, int /*cluster*/) const { return 0; }
  virtual int launch(const Function& function, const Grid& grid, const Arguments& args,
                     Stream stream) const = 0;
  virtual int upload(gpu::Handle graph, Stream stream) const = 0;

  /// Adds the nodes on which the next launch to be captured will depend. Only where launches can overlap.
  virtual void note_last_nodes(Stream, Nodes&) const {}
  /// Makes whatever depends on these nodes wait until they have finished.
  virtual void await_in_full(gpu::Handle /*recording*/, const Nodes&) const {}

  const int ordinal_;
  Context context_ = 0;
  DeviceInfo info_;

 private:
  class Scope;
  class GpuModule;
  class GpuEvent;
  using Owned = std::shared_ptr<void>;

  /// Destroys `handle` with its last owner, and keeps the device open until then.
  Owned own(gpu::Handle handle, int (*destroy)(gpu::Handle));
  [[nodiscard]] bool allocated_here(const void* address) const;

  const gpu::Calls& calls_;
  mutable std::mutex mutex_;
  std::map<const std::byte*, const std::byte*> allocations_;  ///< From each one's end to its start.
};

/// Each count throws Error, with the reason, rather than return 0.
int count_cuda_devices();
int count_hip_devices();
std::shared_ptr<Device> open_cuda_device(int ordinal);
std::shared_ptr<Device> open_hip_device(int ordinal);

/// From what HIP reports to what the data sheet says. HIP counts RDNA's compute units in pairs, gives the
/// memory's command clock for its data rate, and leaves out the Infinity Cache behind L2.
DeviceInfo corrected_hip_figures(DeviceInfo info);

}  // namespace gemmsmith
