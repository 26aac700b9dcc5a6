// Where the workbench puts a problem's operands, and what they must satisfy after a call.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <vector>

#include "problems/problem.h"
#include "runtime/launcher.h"
#include "tuner/measure/kernels/task.h"

namespace gemmsmith::measure {

/// A, B, C, D and the bias. A triangular solve works on D, and B keeps the right-hand sides.
enum Slot : int { kA, kB, kC, kD, kBias };
constexpr std::array kSlots = {kA, kB, kC, kD, kBias};
template <class T>
using PerSlot = std::array<T, kSlots.size()>;

/// Whether the result overwrites B, and is checked by multiplying it back.
constexpr bool is_solve(const Problem& problem) { return info_of(problem.op).in_place; }

/// The input that D may overwrite, and so starts as a copy of.
constexpr Slot original_of_d(const Problem& problem) { return info_of(problem.op).has_beta ? kC : kB; }

Type type_in(const Problem& problem, Slot slot);
/// From the first element of the batch to the last, rounded up to keep what follows well aligned.
size_t bytes_in(const Problem& problem, Slot slot);
/// The operand that lies in `bytes_in` bytes at `first`, after any transposing. The bias is a matrix of equal
/// columns. Members of a pointer array lie in reverse order, which no stride would find.
View view_of(const Problem& problem, Slot slot, std::byte* first);
/// One row of `count` elements.
View flat_view(Type type, std::byte* first, int64_t count);

View transposed(View view);
/// 1 if all members are the same memory.
int64_t distinct_members(const View& view);
/// Whether C can be D.
bool can_work_in_place(const Problem& problem);

/// Appends the arrays of pointers to A, B, C and D, if the problem takes them.
void append_member_pointers(const Problem& problem, const PerSlot<View>& views, std::vector<void*>& pointers);
/// A call on these operands. `arrays` is the device's copy of what `append_member_pointers` added.
Call call_on(const Problem& problem, const PerSlot<View>& views, void* const* arrays);

struct Term {
  std::complex<double> factor;
  View view;
};

struct Product {
  std::complex<double> factor;
  View left, right;
};

/// result = products + addends. For a solve, the result is the scaled right-hand sides.
struct Equation {
  Term result;
  std::vector<Product> products;  ///< All of one depth.
  std::vector<Term> addends;
  Type type;  ///< Of the result.
};

Equation equation_of(const Problem& problem, const PerSlot<View>& views, std::complex<double> alpha,
                     std::complex<double> beta);
Equation transposed(Equation equation);

}  // namespace gemmsmith::measure
