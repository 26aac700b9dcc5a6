// The operands of a call in host memory, laid out as the problem says.
#pragma once

#include <complex>
#include <cstddef>
#include <functional>
#include <random>
#include <vector>

#include "problems/problem.h"

namespace gemmsmith::test {

using Number = std::complex<double>;
using Random = std::mt19937_64;

/// A batch of matrices as stored. What has not been set, padding included, is NaN, or has all bits set in
/// a type where that means a number.
class Matrices {
 public:
  Matrices(const Storage& storage, int64_t batch);

  [[nodiscard]] const Storage& storage() const { return storage_; }
  [[nodiscard]] Number at(int64_t row, int64_t column, int64_t member = 0) const;
  /// Rounds to the type.
  void set(int64_t row, int64_t column, int64_t member, Number value);
  void fill(const std::function<Number(int64_t row, int64_t column)>& value);
  void fill(Number value);
  [[nodiscard]] bool equal_outside(Uplo triangle, const Matrices& other) const;
  [[nodiscard]] bool equal_from(int64_t column, const Matrices& other) const;
  /// Whether the bytes between elements are as they began.
  [[nodiscard]] bool padding_is_untouched() const;

  std::vector<std::byte> bytes;

 private:
  [[nodiscard]] size_t offset(int64_t row, int64_t column, int64_t member) const;

  Storage storage_;
  int64_t batch_;
};

/// Members of a pointer array lie back to back, 256 bytes apart or more. For trsm, `b` holds the right-hand
/// sides.
struct Example {
  /// Every value is NaN.
  explicit Example(const Problem& canonical_problem);

  /// D before the call: NaN, or a copy of what the call overwrites.
  [[nodiscard]] Matrices initial_d(bool in_place) const;
  /// The second output before the call. It has no rows unless the problem asks for it.
  [[nodiscard]] Matrices initial_aux() const;
  /// Of an element of op(A) or op(B), whose line is a row or a column; 1 if the operand has no scales.
  [[nodiscard]] double scale_of(Operand operand, int64_t line, int64_t k, int64_t group) const;
  /// The column after each group's last, whatever the totals say. Without groups, just n.
  [[nodiscard]] std::vector<int64_t> column_ends() const;
  /// Puts NaN wherever the call must not look: unused triangles, a unit diagonal, C when beta is zero, and
  /// the factors and their scales when alpha is.
  void poison_unread();

  Problem problem;
  Matrices a, b, c, bias, scale_a,
      scale_b;  ///< With groups, `a`, `bias` and `scale_a` have a member for each.
  std::vector<int32_t> group_ends;
  Number alpha = 1, beta = 0;
  bool has_specials = false;  ///< Inf and NaN among its inputs are meant, and not poison.
};

/// Gaussian values and scalars, with beta as the problem says, and a well-conditioned triangle for trsm.
/// 8-bit operands are integers and scales have few bits, so that sums are exact even in Hopper's 13 bits.
/// Groups are often empty or end short of n, and their totals are sometimes out of order or range.
Example random_example(const Problem& problem, Random& random);
/// A power of two. If an activation follows or FP16 would overflow, it brings random sums near 1; else it
/// is 1.
double unit_of_alpha(const Problem& problem);
/// The same, but the triangle's condition grows exponentially with its order, within the range of FP32.
Example ill_conditioned_solve(const Problem& problem, Random& random);

}  // namespace gemmsmith::test
