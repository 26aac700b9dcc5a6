// Where the workbench puts a problem's operands.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "problems/problem.h"
#include "runtime/launcher.h"
#include "tuner/measure/kernels/task.h"

namespace gemmsmith::measure {

/// A triangular solve works on D, and B keeps the right-hand sides.
enum Slot : int { kA, kB, kC, kD, kBias, kAux, kScaleA, kScaleB };
/// In the order of filling: what A and B hold may depend on their scales.
constexpr std::array kSlots = {kScaleA, kScaleB, kA, kB, kC, kD, kBias, kAux};
template <class T>
using PerSlot = std::array<T, kSlots.size()>;

/// Whether the result overwrites B, and is checked by multiplying it back.
constexpr bool is_solve(const Problem& problem) { return info_of(problem.op).in_place; }

/// Whether it has one output, which is linear in its operands.
constexpr bool is_linear(const Problem& problem) {
  return problem.activation == Activation::none && !problem.aux;
}

/// The input that D may overwrite, and so starts as a copy of.
constexpr Slot original_of_d(const Problem& problem) { return info_of(problem.op).has_beta ? kC : kB; }

/// The slot in whose memory an operand lies.
constexpr Slot home_of(const Problem& problem, Slot slot) { return problem.gram && slot == kB ? kA : slot; }

/// Whether a call gets a pointer to it. Every call gets one to each of A to D.
bool is_passed(const Problem& problem, Slot slot);
Type type_in(const Problem& problem, Slot slot);
/// From the first element of the batch to the last, rounded up to keep what follows well aligned.
size_t bytes_in(const Problem& problem, Slot slot);
/// The operand that lies in `bytes_in` bytes at `first`, after any transposing. The bias is a matrix of equal
/// columns. Members of a pointer array lie in reverse order, which no stride would find.
View view_of(const Problem& problem, Slot slot, std::byte* first);
/// Gives the views of A and B their scales, which lie in the views of those slots.
void attach_scales(const Problem& problem, PerSlot<View>& views);
/// One row of `count` elements.
View flat_view(Type type, std::byte* first, int64_t count);

View transposed(View view);
/// `count` columns from `first` on. Scales that several columns share are not allowed for.
View columns_of(View view, int64_t first, int64_t count);
View member_of(View view, int64_t member);
/// 1 if all members are the same memory.
int64_t distinct_members(const View& view);

/// Appends the arrays of pointers to A, B, C, D and the second output, if the problem takes them.
void append_member_pointers(const Problem& problem, const PerSlot<View>& views, std::vector<void*>& pointers);
/// A call on these operands. `arrays` is the device's copy of what `append_member_pointers` added.
Call call_on(const Problem& problem, const PerSlot<View>& views, void* const* arrays);

}  // namespace gemmsmith::measure
