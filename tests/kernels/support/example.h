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

/// A batch of matrices as stored. What has not been set, padding included, is NaN.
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
  /// Puts NaN wherever the call must not look: unused triangles, a unit diagonal, C when beta is zero, and
  /// the factors when alpha is.
  void poison_unread();

  Problem problem;
  Matrices a, b, c, bias;
  Number alpha = 1, beta = 0;
};

/// Gaussian values and scalars, with beta as the problem says, and a well-conditioned triangle for trsm.
Example random_example(const Problem& problem, Random& random);
/// The same, but the triangle's condition grows exponentially with its order, within the range of FP32.
Example ill_conditioned_solve(const Problem& problem, Random& random);

}  // namespace gemmsmith::test
