// The baselines: cuBLAS, rocBLAS and hipBLASLt, OpenBLAS. They load at run time.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "runtime/launcher.h"

namespace gemmsmith {

/// Issues one call of a fixed problem on `call.stream`: one of ours, or a vendor's.
using Runner = std::function<void(const Call&)>;

/// Marks a Runner that no graph can hold, as one that waits for the device. It is timed call by call.
struct Uncapturable {
  Runner runner;
  void operator()(const Call& call) const { runner(call); }
};

class VendorAlgorithms;

/// Runners bring their own workspace, take scalars by value, and are as accurate as the problem's `compute`
/// asks. They may work in place on `call.d`, and ignore the C or B that it starts as. A vendor must outlive
/// its runners.
class Vendor {
 public:
  virtual ~Vendor() = default;
  /// Name and version.
  [[nodiscard]] virtual std::string version() const = 0;
  /// A warning for users if the library is running below its best, which flatters our kernels; else "".
  [[nodiscard]] virtual std::string handicap() const { return ""; }
  /// What an application gets by default; empty if the library has no such routine.
  virtual Runner default_runner(const Problem& problem) = 0;
  /// Its routine for a problem with groups of the usual sizes; empty if it has none.
  virtual Runner grouped_runner(const Problem& /*problem*/) { return {}; }
  /// Null if it gives no choice among them.
  virtual VendorAlgorithms* algorithms() { return nullptr; }
};

/// The name and version of a platform's baseline, with no need of a device. Throws Error if it is not
/// installed.
std::string vendor_version(Platform platform);

/// Null if none is installed, or if it does not start, which is then said on standard error.
std::unique_ptr<Vendor> open_vendor(const std::shared_ptr<Device>& device);

}  // namespace gemmsmith
