// A solution that was handed out must stay valid, so a handle cannot forget a request. Once its library is
// full it keeps only what it needs to answer again and to lay the launches out at each run.
#pragma once

#include <gemmsmith/gemmsmith.h>

#include <map>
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

struct CompactSelection : gemmsmith_solution {
  /// What many selections have in common.
  struct Shared {
    Library* library;
    std::vector<Solution> solutions;  ///< The choice, and then the fallback, if it has one.
  };

  Match match;
  const Shared* shared;
  const std::string_view* packed_request;
  size_t workspace_bytes;
  double time_us, speedup;

  [[nodiscard]] Problem problem() const;
};

/// Thread-safe.
class CompactSelections {
 public:
  /// Null if it was never added.
  [[nodiscard]] const CompactSelection* find(const CRequest& request) const;
  /// For a selection of `library` that has a launcher. The result lives as long as this does.
  const CompactSelection& add(const CRequest& request, const Selection& selection, Library& library);

 private:
  // All under lookup_mutex().
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<std::string_view, CompactSelection> by_request_{&memory_};
  std::map<std::string, CompactSelection::Shared> shared_;
};

}  // namespace gemmsmith
