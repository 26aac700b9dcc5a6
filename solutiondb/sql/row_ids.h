// From records to the rows that other rows refer to.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "solutiondb/documents.h"
#include "solutiondb/sql/loader.h"

namespace gemmsmith::sql {

std::optional<int64_t> find_row(Connection& connection, const Problem& problem);
std::optional<int64_t> find_row(Connection& connection, const Kernel& kernel);

/// Finds rows, and adds those that are missing. It remembers them, so it must not outlive its transaction.
class RowIds {
 public:
  explicit RowIds(Connection& connection) : connection_(&connection), load_(connection, Depth::record) {}

  int64_t of(const DeviceInfo& device);
  int64_t of(const Problem& problem);
  int64_t of(const Versions& versions);
  /// Stores the records of its kernels, and no code.
  int64_t of(const Solution& solution);
  /// Stores the code too. Throws if a kernel has none, here or in the file.
  int64_t of_runnable(const Solution& solution);

  /// See Loader::on_device.
  std::string on_device(const DeviceInfo& device) { return load_.on_device(device); }

  /// These overwrite what is stored.
  int64_t put(const DeviceInfo& device);
  int64_t put(const Kernel& kernel);

 private:
  std::optional<int64_t> find(const DeviceInfo& device);
  int64_t of(const KernelPtr& kernel);
  int64_t unused_id(const std::string& table);
  int64_t write_record(int64_t id, const Kernel& kernel);

  Connection* connection_;
  Loader load_;  ///< For the devices.
  std::map<Problem, int64_t> problems_;
  std::map<KernelPtr, int64_t> kernels_, runnable_kernels_;
  std::map<std::tuple<KernelRows, Settings, std::string>, int64_t> solutions_;
};

}  // namespace gemmsmith::sql
