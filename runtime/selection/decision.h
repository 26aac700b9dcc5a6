// What the drop-in does with a call. `query`, `bench` and the report ask the same function beforehand.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/selection/choice.h"

namespace gemmsmith {

class Selector;

/// The drop-in's workspace on each device, unless GEMMSMITH_WORKSPACE_MIB says otherwise.
constexpr size_t kDefaultWorkspaceCap = size_t{1024} << 20U;
size_t workspace_cap_variable();

/// It runs our kernel, runs the vendor's algorithm that we picked, or leaves the call alone.
enum class Fate : uint8_t { serves, picks, forwards };
constexpr Spellings<3> spellings(Fate) { return {"serves", "picks", "forwards"}; }

/// How a call was made.
struct Caller {
  Platform platform = Platform::cuda;
  bool lt = false;             ///< To cuBLASLt or hipBLASLt, and not to cuBLAS or rocBLAS.
  bool own_algorithm = false;  ///< With another algorithm than the default, as a tuning tool would name.
  size_t workspace_cap = kDefaultWorkspaceCap;
  bool over_cap = false;  ///< The selector's first choice needs more, so this is its choice within the cap.
  bool lacks_workspace = false;  ///< An Lt call that brings none.
};

struct Decision {
  Fate fate = Fate::forwards;
  const char* reason = "";
  // If the one that `fate` prefers cannot run, the other of these two may.
  bool kernel_gains = false;   ///< Ours beats what the call would get if it were left alone.
  const Pick* pick = nullptr;  ///< Set if the pick beats that. It points into the selector's catalogs.
};

/// The baseline's time over that of the problem's pick; 0 if there is none. A borrowed pick has the lesser
/// of the two neighbours'.
double speedup_of_pick(const Choice& choice);

/// `choice` is the selector's for `problem`. The pointers of an actual call, or the build of its library, may
/// still rule out the kernel or the pick.
Decision decide(const Problem& problem, const Choice& choice, const Caller& caller);

/// The same with no call at hand: it adds what the problem alone tells of a call's library and pointers, and
/// whether any call can state it.
Decision foresee(const Problem& problem, const Choice& choice, Caller caller);

/// A foreseen decision, and the choice within the cap that it rests on.
struct Outlook {
  Choice choice;
  Decision decision;
  Decision as_lt_call;  ///< The same for an operation that the Lt libraries lack.
};

Outlook outlook_of(const Selector& selector, Request request, Caller caller);

}  // namespace gemmsmith
