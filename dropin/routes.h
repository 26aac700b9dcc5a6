// What was decided for each kind of call, so that a repeated call is not validated and decided again.
#pragma once

#include "dropin/intercepted.h"
#include "dropin/lock_free_table.h"
#include "runtime/library.h"
#include "runtime/selection/decision.h"

namespace gemmsmith::preload {

/// All that a route on one device depends on.
struct CallKind {
  explicit CallKind(const Intercepted& call)
      : problem(call.problem),
        a_is_b(call.call.a == call.call.b),
        tensor_algorithm(call.tensor_algorithm),
        lt(call.lt_handle != nullptr),
        own_algorithm(call.own_algorithm),
        lacks_workspace(lt && call.workspace_bytes == 0) {}

  [[nodiscard]] size_t hash() const { return ProblemHash()(problem); }
  bool operator==(const CallKind&) const = default;

  Problem problem;  ///< As the call states it.
  bool a_is_b, tensor_algorithm, lt, own_algorithm, lacks_workspace;
};

struct Route {
  const Selection* selection;
  Decision decision;
};

/// Thread-safe.
class Routes {
 public:
  [[nodiscard]] const Route* find(const CallKind& kind) const {
    const Entry* entry =
        table_.find(kind.hash(), [&kind](const Entry& known) { return known.first == kind; });
    return entry == nullptr ? nullptr : &entry->second;
  }

  /// Kinds beyond the limit are decided at every call. So are known ones, by a thread that is new to the
  /// device.
  void add(const CallKind& kind, const Route& route) {
    if (find(kind) == nullptr && count_++ < Library::kMostSelections) table_.add(kind.hash(), kind, route);
  }

 private:
  using Entry = std::pair<CallKind, Route>;

  LockFreeTable<Entry, 13> table_;
  std::atomic<size_t> count_ = 0;
};

}  // namespace gemmsmith::preload
