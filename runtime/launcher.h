// The one path by which solutions run, in the library and in the tuner alike.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/device.h"
#include "runtime/layout.h"

namespace gemmsmith {

/// The pointers and scalars of one call. Operands are arrays of pointers, on the device, if the problem says
/// so. C may be null when beta is zero. A triangular solve works in place on `d`, and ignores `b` and `c`.
struct Call {
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c = nullptr;
  void* d = nullptr;
  const void* bias = nullptr;
  ScalarArg alpha{nullptr, 1, 0};
  ScalarArg beta{nullptr, 0, 0};
  void* workspace = nullptr;  ///< May hold anything.
  Stream stream = nullptr;
  // See KernelArgs for these.
  unsigned long long* redone = nullptr;
  const float *scale_a = nullptr, *scale_b = nullptr;
  void* aux = nullptr;
  const int32_t* group_ends = nullptr;
};

inline bool may_be_nonzero(const ScalarArg& scalar) {
  return scalar.pointer != nullptr || scalar.real != 0 || scalar.imaginary != 0;
}

/// Loads each kernel once. Thread-safe.
class ModuleCache {
 public:
  explicit ModuleCache(std::shared_ptr<Device> device) : device_(std::move(device)) {}

  /// Throws Error if the kernel does not load.
  std::shared_ptr<Module> load(const Kernel& kernel);
  [[nodiscard]] Device& device() const { return *device_; }

 private:
  std::shared_ptr<Device> device_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Module>> modules_;
};

/// A solution laid out for a problem, with its kernels loaded. Threads may share it.
class Launcher {
 public:
  /// Throws Error if the layout is refused or a kernel does not load.
  Launcher(const Problem& problem, const Solution& solution, ModuleCache& modules);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// Whether the pointers and beta are as `layout` demands. An array's members are taken to be aligned to
  /// `member_alignment` bytes.
  [[nodiscard]] bool accepts(const Call& call, int member_alignment) const;
  /// Only for a call that it accepts. In case it throws midway, it sets `wrote_d` once D may have changed.
  void run(const Call& call, bool* wrote_d = nullptr) const;

 private:
  struct Loaded {
    std::shared_ptr<Module> module;
    Grid grid;
  };

  Layout layout_;
  bool pointer_arrays_;
  bool bias_;
  std::vector<Loaded> loaded_;  ///< One for each launch.
};

}  // namespace gemmsmith
