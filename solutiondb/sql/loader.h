// From row ids back to records.
#pragma once

#include <map>
#include <unordered_map>

#include "solutiondb/records.h"
#include "solutiondb/sql/sealed_rows.h"

namespace gemmsmith::sql {

/// How much of each kernel to load. Each includes the one before.
enum class Depth : uint8_t { record, code, source };

/// Loads each row once, so it must not outlive its transaction. A missing row throws BadDatabase, and one
/// that this build cannot read throws UnknownWord.
class Loader {
 public:
  Loader(Connection& connection, Depth depth) : connection_(&connection), depth_(depth) {}

  std::map<int64_t, DeviceInfo> devices();
  /// Loads all problems in one pass, which is quicker than asking for most of them one by one.
  void expect_most_problems();
  const Problem& problem(int64_t id);
  KernelPtr kernel(int64_t id);
  const Solution& solution(int64_t id);
  const Versions& versions(int64_t id);

  /// The rest of a row of `winners` or `bests`, after its device.
  Winner winner(Row& row);

 private:
  void load(const std::string& table, int64_t id, const RowVisitor& read);
  std::string content(const std::string& table, int64_t kernel_id);

  Connection* connection_;
  Depth depth_;
  std::unordered_map<int64_t, Problem> problems_;
  std::unordered_map<int64_t, KernelPtr> kernels_;
  std::unordered_map<int64_t, Solution> solutions_;
  std::unordered_map<int64_t, Versions> versions_;
};

}  // namespace gemmsmith::sql
