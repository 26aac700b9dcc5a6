// A Gram matrix is symmetric, so any plan may compute only its lower triangle. A solution that does so has a
// mirror kernel, which then copies that triangle to the upper one.
#pragma once

#include "runtime/layout.h"

namespace gemmsmith {

/// Whether the problem's result is sure to be symmetric, if beta is zero as it says.
bool can_mirror(const Problem& problem);

/// The rank-k update that computes the lower triangle of such a result.
Problem lower_triangle_of(Problem problem);

/// Completes the layout of that update. Where its last kernel can store both triangles, that spares a launch.
void append_mirror(const Problem& problem, const Solution& solution, Layout& layout);

}  // namespace gemmsmith
