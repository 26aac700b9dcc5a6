// The database: one SQLite file. See docs/database.md.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "problems/workload.h"
#include "solutiondb/records.h"

namespace gemmsmith {

/// The file is missing, truncated, damaged, foreign or newer than this build. It has not been changed.
struct BadDatabase : InputError {
  using InputError::InputError;
};

/// One thread at a time may use a Store, and not across a fork; any number of stores, in any processes, may
/// share a file. Every call is atomic, and waits for other writers. A call that fails throws BadDatabase or,
/// as on a full disk, Error, and leaves the file as it was.
///
/// Devices are matched by `same_kind`; writing adds one that is new, and reading for one that is absent gives
/// nothing. Kernels are matched by architecture, name and id, and the results of one call share one object
/// for each. Results come in an order that depends on their content alone. Rows that a newer build wrote with
/// a field or a word unknown to this one are passed over.
class Store {
 public:
  /// The format that this build writes. It reads format 1 too.
  static constexpr int64_t kFormat = 2;

  /// Leaves no side files, and works in a read-only folder.
  static Store open_for_reading(const std::string& path);
  /// Creates the file if there is none, and else runs `require_whole` on it and upgrades its format. Each
  /// commit waits for the disk, so put many writes in one transaction.
  static Store open_for_writing(const std::string& path);
  /// An empty one, with no file.
  static Store in_memory();

  Store(Store&&) noexcept;
  Store& operator=(Store&&) noexcept;
  ~Store();

  [[nodiscard]] const std::string& path() const;
  [[nodiscard]] int64_t format() const;
  /// The bytes of a file that would hold the same.
  [[nodiscard]] std::string image() const;

  /// Runs `work` on an unchanging file, and commits all of its writes or, if it throws, none. They may nest.
  /// Other writers wait meanwhile, so do no compiling or timing inside.
  void transaction(const std::function<void()>& work);

  /// Adds a device, or updates the figures of its kind.
  void put_device(const DeviceInfo& device);
  [[nodiscard]] std::vector<DeviceInfo> devices() const;
  /// The models of stored devices that are read as one, being of one kind. Format 1 kept them apart.
  [[nodiscard]] std::set<std::pair<std::string, std::string>> folded_models() const;

  /// Replaces the workload of that name, as of `date`. Problems that it no longer calls keep their winners.
  void put_workload(const Workload& workload, const std::string& date = current_date());
  [[nodiscard]] std::vector<Workload> workloads() const;

  /// Stores a kernel's record, and its code and source where it has them. Winners, pins and fallbacks do
  /// this for their own kernels.
  void put_kernel(const Kernel& kernel);
  /// The record of every kernel, without code or source.
  [[nodiscard]] std::vector<KernelPtr> kernels() const;
  /// `kernel` with as much of its code and source as is stored; null if the kernel is unknown here.
  [[nodiscard]] KernelPtr with_code(const Kernel& kernel) const;

  /// Stores trials, and the records (never the code) of their kernels. Trying the same solution on the same
  /// problem under the same versions again replaces the earlier trial.
  void put_measurements(const DeviceInfo& device, const std::vector<Measurement>& measurements);
  /// Of one problem or of all: grouped by problem, fastest first. Their kernels have no code.
  [[nodiscard]] std::vector<Measurement> measurements(const DeviceInfo& device,
                                                      const std::optional<Problem>& problem = {}) const;
  [[nodiscard]] std::map<Outcome, int64_t> count_measurements(const DeviceInfo& device) const;

  /// Sets the fastest solution known for a problem and math mode. It is for users' queries: the selector
  /// never sees it, and its kernels are stored and returned without code.
  void put_best(const DeviceInfo& device, const Winner& best);
  [[nodiscard]] std::vector<Winner> bests(const DeviceInfo& device) const;

  /// Sets what the selector serves for a problem and math mode. For winners, fallbacks and pins, each kernel
  /// must have its code, or have had it stored before.
  void put_winner(const DeviceInfo& device, const Winner& winner);
  /// The same for what it serves where the winner's workspace is over the caller's limit.
  void put_runner_up(const DeviceInfo& device, const Winner& runner_up);
  /// Adds a fallback, in place of any with the same `Solution::name`.
  void put_fallback(const DeviceInfo& device, const Solution& solution);
  void put_pin(const DeviceInfo& device, const Pin& pin);
  /// Returns whether there was one.
  bool remove_pin(const DeviceInfo& device, const Problem& problem);

  /// Its kernels have code but no source. Every checksum has been verified.
  /// The catalog's device is the stored one.
  [[nodiscard]] Catalog catalog(const DeviceInfo& device) const;
  /// One for each device.
  [[nodiscard]] std::vector<Catalog> catalogs() const;

  /// Reads the whole file, and throws BadDatabase if any part is damaged. Returns how many rows this build
  /// passes over.
  int64_t check() const;  // NOLINT(modernize-use-nodiscard)
  /// The same, but also throws if there are such rows. For whatever would overwrite them, or copy the rest.
  void require_whole() const;

 private:
  struct Parts;
  explicit Store(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace gemmsmith
