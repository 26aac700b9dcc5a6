// A database opened on a device: what the C API and the drop-in are made of.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/launcher.h"
#include "runtime/selection/selector.h"

namespace gemmsmith {

/// The database is sound, but has nothing for this device.
struct NothingTuned : Error {
  using Error::Error;
};

/// A choice with its kernels loaded.
struct Selection {
  Problem problem;  ///< Canonical.
  Platform platform;
  unsigned long long* redone;  ///< For the Call.
  Choice choice;
  std::string why_none;              ///< Set if, and only if, there is no launcher.
  std::optional<Launcher> launcher;  ///< Of the choice.
  std::optional<Launcher> for_any_pointers;
};

/// Hands over a device's catalogs, once, with no access to a file.
using CatalogSource = std::function<std::vector<Catalog>(const DeviceInfo&)>;

/// Thread-safe.
class Library {
 public:
  /// The catalogs are taken when first needed. See KernelArgs::redone.
  Library(CatalogSource catalogs, std::shared_ptr<Device> device, unsigned long long* redone = nullptr);

  /// Remembers the answer, which lives as long as the library. Throws InputError for an invalid problem.
  const Selection& select(const Request& request);
  /// Null unless `select` has answered this request.
  const Selection* remembered(const Request& request);
  /// Tries every kernel, and then throws the first failure.
  void load_kernels();

  [[nodiscard]] Device& device() const { return modules_.device(); }

 private:
  struct RequestHash {
    size_t operator()(const Request& request) const {
      return ProblemHash()(request.problem) + request.workspace_limit + static_cast<size_t>(request.math);
    }
  };

  const Selector& selector();
  Selection prepare(Request request);

  std::mutex selector_mutex_;
  CatalogSource catalogs_;  ///< Until there is a selector.
  std::optional<Selector> selector_;
  ModuleCache modules_;
  unsigned long long* redone_;
  std::shared_mutex mutex_;
  std::unordered_map<Request, Selection, RequestHash> selections_;
};

/// What the store holds for the device. Throws NothingTuned if that is nothing.
std::vector<Catalog> read_catalogs(const Store& store, const DeviceInfo& device);
CatalogSource catalog_source(const Store& store, const Device& device);
CatalogSource catalog_source(std::vector<Catalog> catalogs);

/// A host scalar of the compute type of `type`, or a pointer to one on the device.
ScalarArg scalar_from(const void* scalar, Type type, bool on_device);
bool may_be_nonzero(const ScalarArg& scalar);

/// Why the call's pointers cannot be run, whatever the kernel; null if they can.
const char* why_invalid(const Problem& problem, const Call& call, Platform platform);

}  // namespace gemmsmith
