// The right answers, by Eigen.
#pragma once

#include <string>

#include "tests/kernels/support/example.h"

namespace gemmsmith::test {

struct Comparison {
  /// The first element beyond (K + 16) x unit roundoff x |A||B|, plus the rounding of a 16-bit output; for
  /// trsm, the residual's. Then where others lie. Empty if there is none. Sums of 8-bit types must be exact,
  /// and `compute` tf32 allows each input one rounding to 11 bits.
  std::string wrong;
  double error = 0;  ///< Norm-wise.
};

/// Compares each result, of the same example, with one product in double.
std::vector<Comparison> compare_each(const Example& example, const std::vector<Matrices>& results);
inline Comparison compare(const Example& example, const Matrices& d) { return compare_each(example, {d})[0]; }

/// The same for the second output.
Comparison compare_aux(const Example& example, const Matrices& aux);

/// Of a triangular solve: the largest |op(A) X - alpha B| / (|op(A)||X| + |alpha B|), in long double.
double backward_error(const Example& example, const Matrices& x);
/// Eigen's solution, in the precision of the problem's type.
Matrices solve_by_substitution(const Example& example);

}  // namespace gemmsmith::test
