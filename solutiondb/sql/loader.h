// From rows back to records.
#pragma once

#include <map>
#include <unordered_map>

#include "solutiondb/records.h"
#include "solutiondb/sql/rows.h"

namespace gemmsmith::sql {

/// How much of each kernel to load. Each includes the one before.
enum class Depth : uint8_t { record, code, source };

/// Loads each row once, so it must not outlive its transaction. A missing row throws BadDatabase, and one
/// that this build cannot read throws UnknownWord.
class Loader {
 public:
  Loader(Connection& connection, Depth depth) : connection_(&connection), depth_(depth) {}

  /// Visits the rows that meet an SQL condition, and passes over those for which `visit` throws UnknownWord.
  /// Returns the sum of their checksums.
  int64_t each(const std::string& table, const std::string& condition, const RowVisitor& visit,
               const Cells& arguments = {});
  /// The same for all rows of a table that `totals` guards. Throws BadDatabase if one has been lost.
  void each_guarded(const std::string& table, const RowVisitor& visit);
  [[nodiscard]] int64_t passed_over() const { return passed_over_; }

  const std::map<int64_t, DeviceInfo>& devices();
  /// An SQL condition for the rows of a kind of device. A kind may have several ids: format 1 told devices
  /// apart by name.
  std::string on_device(const DeviceInfo& device);

  /// Loads all problems in one pass, which is quicker than asking for most of them one by one.
  void load_all_problems();
  const Problem& problem(int64_t id);
  KernelPtr kernel(int64_t id);
  const Solution& solution(int64_t id);

  /// Each reads the rest of a row, after its device.
  Winner winner(Row& row);
  Measurement measurement(Row& row);

 private:
  void load(const std::string& table, int64_t id, const RowVisitor& read);
  std::string content(const std::string& table, int64_t kernel_id);
  const Versions& versions(int64_t id);

  Connection* connection_;
  Depth depth_;
  int64_t passed_over_ = 0;
  std::map<int64_t, DeviceInfo> devices_;
  std::unordered_map<int64_t, Problem> problems_;
  std::unordered_map<int64_t, KernelPtr> kernels_;
  std::unordered_map<int64_t, Solution> solutions_;
  std::unordered_map<int64_t, Versions> versions_;
};

/// The rest of a row of `problems`, after its id.
Problem take_problem(Row& row);

}  // namespace gemmsmith::sql
