// A solution that was handed out must stay valid, so a handle cannot forget a request. Once its library is
// full it keeps only what it needs to answer again and to lay the launches out anew, and the launchers of
// the few that are in use.
#pragma once

#include <gemmsmith/gemmsmith.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <memory_resource>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "runtime/library.h"

namespace gemmsmith {

/// The arguments of gemmsmith_select. It has no padding, so equal requests have equal bytes.
struct CRequest {
  gemmsmith_problem problem;
  int64_t math;
  size_t workspace_limit;
};

class CompactSelections;

struct CompactSelection : gemmsmith_solution {
  /// What many selections have in common.
  struct Shared {
    CompactSelections* owner;
    std::vector<Solution> solutions;  ///< The choice, and then the fallback, if it has one.
  };

  Match match;
  const Shared* shared;
  const std::string_view* packed_request;
  size_t workspace_bytes;
  double time_us, speedup;
};

/// Thread-safe.
class CompactSelections {
 public:
  /// What a run needs.
  struct Ready {
    Problem problem;
    std::vector<Launcher> launchers;  ///< One for each solution.
    std::atomic<uint64_t> last_use = 0;
  };

  explicit CompactSelections(Library& library) : library(library) {}

  /// Null if it was never added.
  [[nodiscard]] const CompactSelection* find(const CRequest& request) const;
  /// For a selection of `library` that has a launcher. The result lives as long as this does.
  const CompactSelection& add(const CRequest& request, const Selection& selection);
  /// Allocates nothing for the `kMostReady` selections that it was last asked for.
  std::shared_ptr<const Ready> ready(const CompactSelection& selection);

  static constexpr size_t kMostReady = 1024;
  Library& library;

 private:
  std::atomic<uint64_t> uses_ = 0;
  // The rest is under lookup_mutex().
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<std::string_view, CompactSelection> by_request_{&memory_};
  std::map<std::string, CompactSelection::Shared> shared_;
  std::unordered_map<const CompactSelection*, std::shared_ptr<Ready>> ready_;
};

}  // namespace gemmsmith
