// A database opened on a device: what the C API and the drop-in are made of.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/launcher.h"
#include "runtime/selection/selector.h"

/// What the C API hands out: a Selection, or else a CompactSelection.
struct gemmsmith_solution {
  bool is_compact = false;
};

namespace gemmsmith {

/// The database is sound, but has nothing for this device.
struct NothingTuned : Error {
  using Error::Error;
};

class Library;

/// A choice with its kernels loaded and its launches laid out.
struct Selection : gemmsmith_solution {
  const Library* library;
  Problem problem;  ///< Canonical.
  Choice choice;
  std::optional<Solution> fallback;  ///< For pointers that the choice does not accept.
  std::vector<Launcher> launchers;   ///< Of the choice, and then of any fallback.
  std::string why_none;              ///< Set if, and only if, there is no launcher.
};

/// Thread-safe, and usable in a forked child as far as its device is.
class Library {
 public:
  /// See KernelArgs::redone.
  Library(std::vector<Catalog> catalogs, std::shared_ptr<Device> device,
          unsigned long long* redone = nullptr);

  /// Chooses and loads. Throws InputError for an invalid problem, and TransientError if a kernel that would
  /// be chosen may load later.
  Selection prepare(Request request);
  /// The same, but the answer is remembered, and lives as long as the library.
  const Selection& select(const Request& request);
  /// Null unless `select` has answered this request.
  const Selection* remembered(const Request& request) const;
  /// Whether callers should stop adding to what is remembered, which takes a kilobyte or two each.
  [[nodiscard]] bool is_full() const { return count_ >= kMostSelections; }
  /// Tries every kernel, and then throws the first failure.
  void load_kernels();
  /// For a solution that `prepare` has chosen for the problem before.
  Launcher launcher_for(const Problem& problem, const Solution& solution);

  static constexpr size_t kMostSelections = 1 << 15;
  const Platform platform;
  unsigned long long* const redone;

 private:
  struct RequestHash {
    size_t operator()(const Request& request) const {
      return ProblemHash()(request.problem) + request.workspace_limit + static_cast<size_t>(request.math);
    }
  };

  const Selector selector_;
  ModuleCache modules_;
  std::unordered_map<Request, Selection, RequestHash> selections_;  ///< Under lookup_mutex().
  std::atomic<size_t> count_ = 0;
};

/// Whether the same call may succeed later, because something ran short.
bool may_pass(const Error& error);

/// What the store holds for the device. Throws NothingTuned if that is nothing.
std::vector<Catalog> read_catalogs(const Store& store, const DeviceInfo& device);

/// Alpha or beta: a value of the problem's `scalar_type_of`, or a pointer to one on the device. With `real`,
/// it has no imaginary part.
ScalarArg scalar_from(const void* scalar, const Problem& problem, bool real, bool on_device);

/// Why the call's pointers cannot be run, whatever the kernel; null if they can.
const char* why_invalid(const Problem& problem, const Call& call, Platform platform);

}  // namespace gemmsmith
