// How the workbench deals a problem's columns among its groups.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/launcher.h"

namespace gemmsmith::measure {

/// Running totals, as a call takes them. Empty for a problem without groups.
using GroupEnds = std::vector<int32_t>;

/// For timing, and so known to the baselines: all n columns, in proportion to u^2 + 0.1 for uniform u of a
/// fixed seed.
GroupEnds usual_group_ends(const Problem& problem);
/// For checking: a third of the groups are empty, the first among them, and the last columns are in none.
GroupEnds awkward_group_ends(const Problem& problem);

struct Group {
  int64_t index, first, columns;
};

std::vector<Group> groups_with_columns(const GroupEnds& ends);

/// The call that does one group's part of `call`. B's scales are not offset, so only a tensor's is right.
Call call_of_group(const Problem& problem, Call call, const Group& group);
/// Whether the matrices and the bias of such a call start on 16 bytes, whatever the sizes.
bool groups_are_aligned(const Problem& problem);

}  // namespace gemmsmith::measure
