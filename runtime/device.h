// What the runtime and the tuner need from a GPU or the CPU. Failures throw Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "runtime/arguments.h"
#include "solutiondb/device_info.h"
#include "solutiondb/kernel.h"

namespace gemmsmith {

/// A hipStream_t or cudaStream_t. The CPU ignores it, and finishes each launch before returning.
using Stream = void*;

/// The same call may succeed later: something ran short, such as file descriptors.
struct TransientError : Error {
  using Error::Error;
};

struct OutOfMemory : TransientError {
  using TransientError::TransientError;
};

/// A one-dimensional grid.
struct Grid {
  unsigned blocks = 1;
  int cluster = 1;  ///< Blocks in a cluster.
  /// PDL: start while the previous kernel, which may be the caller's, still runs. Needs
  /// KernelInfo::dependent_launch.
  bool overlap_previous = false;
  bool overlap_pays = true;  ///< If not, a GPU waits all the same.
};

/// A kernel loaded on a device. Threads may share it; it keeps its device alive.
class Module {
 public:
  virtual ~Module() = default;
  /// How many blocks run at once on the whole device, in clusters of `cluster`; 0 if such a cluster cannot.
  [[nodiscard]] virtual int resident_blocks(int cluster) const = 0;
  /// Allocates nothing on the device, never waits for it, and can be captured in a graph.
  virtual void launch(const Grid& grid, const Arguments& arguments, Stream stream) const = 0;
};

/// Replays recorded launches on a stream.
using Graph = std::function<void(Stream)>;

/// A mark in a stream.
class Event {
 public:
  virtual ~Event() = default;
  virtual void record(Stream stream) = 0;
  /// Waits for this event.
  virtual double microseconds_since(Event& earlier) = 0;
};

/// Device memory aligned to 256 bytes, and a stream; each is released with its last owner.
using Buffer = std::shared_ptr<std::byte>;
using OwnedStream = std::shared_ptr<void>;

/// Thread-safe. No call but `make_current` leaves the thread's current device changed.
class Device {
 public:
  virtual ~Device() = default;
  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual std::string driver_version() const = 0;
  virtual std::shared_ptr<Module> load(const Kernel& kernel) = 0;

  /// For vendor libraries, which work on the current device.
  virtual void make_current() = 0;
  virtual Buffer allocate(size_t bytes) = 0;  ///< Throws OutOfMemory.
  [[nodiscard]] virtual size_t free_bytes() const = 0;
  /// Between any of host and device, in stream order. Host memory may be reused or read on return.
  virtual void copy(void* to, const void* from, size_t bytes, Stream stream) = 0;
  virtual void fill(void* to, uint8_t value, size_t bytes, Stream stream) = 0;

  virtual OwnedStream create_stream() = 0;
  virtual void synchronize(Stream stream) = 0;
  virtual std::unique_ptr<Event> create_event() = 0;
  /// Records what `issue` launches on `stream`. The CPU keeps a copy of `issue`, and calls it at each replay.
  virtual Graph capture(Stream stream, const std::function<void()>& issue) = 0;
};

/// The devices of one platform, such as "cuda:0" and "cuda:1", or why it has none.
struct PlatformDevices {
  Platform platform;
  std::vector<std::string> names;
  std::string why_none;
};

/// GPUs first.
std::vector<PlatformDevices> find_devices();

/// Opens "cpu", "cuda:N" or "hip:N"; "" is the first GPU, else the CPU. Throws InputError if it is absent.
std::shared_ptr<Device> open_device(const std::string& name);

}  // namespace gemmsmith
