#include "tests/kernels/support/reference.h"

#include <fmt/core.h>

#include <Eigen/Core>

namespace gemmsmith::test {
namespace {

using Dense = Eigen::MatrixXcd;
using Reals = Eigen::MatrixXd;

Dense dense(const Matrices& matrices, int64_t member) {
  return Dense::NullaryExpr(matrices.storage().rows, matrices.storage().columns,
                            [&](int64_t i, int64_t j) { return matrices.at(i, j, member); });
}

Dense applied(Trans trans, const Dense& matrix) {
  if (trans == Trans::none) return matrix;
  return trans == Trans::transpose ? Dense(matrix.transpose()) : Dense(matrix.adjoint());
}

Dense whole_a(const Example& example, int64_t member) {
  const Problem& problem = example.problem;
  Dense a = dense(example.a, member);
  if (info_of(problem.op).a != Form::general) {
    Dense beside = a.triangularView<Eigen::StrictlyUpper>();
    if (problem.uplo == Uplo::lower) beside = a.triangularView<Eigen::StrictlyLower>();
    Eigen::VectorXcd diagonal = a.diagonal();
    if (problem.diag == Diag::unit) diagonal.setOnes();
    if (problem.op == Op::hemm) diagonal.imag().setZero();
    a = beside;
    if (info_of(problem.op).a != Form::triangular)
      a += applied(problem.op == Op::hemm ? Trans::conjugate : Trans::transpose, beside);
    a.diagonal() = diagonal;
  }
  return applied(problem.trans_a, a);
}

Reals times(const Reals& left, const Reals& right) { return left * right; }

Reals magnitudes(const Dense& matrix) { return matrix.cwiseAbs2().cwiseSqrt(); }

/// A sum of terms, and the sum of their magnitudes.
struct Sum {
  Dense value;
  Reals size;

  void add(Number factor, const Dense& term) {
    if (factor == 0.0) return;
    value += factor * term;
    size += std::abs(factor) * magnitudes(term);
  }
};

Sum product_of(const Example& example, Number factor, const Dense& left, const Dense& right) {
  const Problem& problem = example.problem;
  Sum sum{Dense::Zero(problem.m, problem.n), Reals::Zero(problem.m, problem.n)};
  if (example.alpha == 0.0) return sum;
  sum.value.real() = times(left.real(), right.real());
  if (is_complex(problem.type)) {
    sum.value.real() -= times(left.imag(), right.imag());
    sum.value.imag() = times(left.real(), right.imag()) + times(left.imag(), right.real());
  }
  return {factor * sum.value, std::abs(factor) * times(magnitudes(left), magnitudes(right))};
}

Sum product_with_a(const Example& example, int64_t member, Number factor, const Dense& other) {
  const Dense a = whole_a(example, member);
  return example.problem.side == Side::left ? product_of(example, factor, a, other)
                                            : product_of(example, factor, other, a);
}

/// Only the problem's triangle of it means anything.
Sum expected_rank_update(const Example& example, int64_t member) {
  const OpInfo& op = info_of(example.problem.op);
  const Trans adjoint = op.is_hermitian() ? Trans::conjugate : Trans::transpose;
  const Dense a = whole_a(example, member);
  const Dense b = op.has_b ? applied(example.problem.trans_a, dense(example.b, member)) : a;
  Sum sum = product_of(example, example.alpha, a, applied(adjoint, b));
  if (op.has_b) sum = {sum.value + applied(adjoint, sum.value), sum.size + sum.size.transpose()};
  sum.add(example.beta, dense(example.c, member));
  if (op.is_hermitian()) sum.value.diagonal().imag().setZero();
  return sum;
}

Sum expected_product(const Example& example, int64_t member) {
  const Problem& problem = example.problem;
  if (info_of(problem.op).c != Form::general) return expected_rank_update(example, member);
  Sum sum =
      product_with_a(example, member, example.alpha, applied(problem.trans_b, dense(example.b, member)));
  sum.add(example.beta, dense(example.c, member));
  if (problem.bias) sum.add(1, dense(example.bias, 0).replicate(1, problem.n));
  return sum;
}

double allowance(const Problem& problem, double size, double value) {
  const bool wide = problem.type == Type::f64 || problem.type == Type::c64;
  const double of_sum = std::ldexp(static_cast<double>(problem.k + 16) * size, wide ? -53 : -24);
  if (size_of(problem.out_type) > 2) return of_sum;
  return of_sum + std::ldexp(value + of_sum, problem.out_type == Type::f16 ? -11 : -8) + 0x1p-25;
}

std::string first_wrong(const Problem& problem, int64_t member, const Sum& expected, const Dense& found) {
  for (int64_t j = 0; j < found.cols(); ++j) {
    for (int64_t i = 0; i < found.rows(); ++i) {
      const Number right = expected.value(i, j);
      const double allowed = allowance(problem, expected.size(i, j), std::abs(right));
      if (std::isfinite(allowed) && std::abs(found(i, j) - right) <= allowed) continue;
      return fmt::format("row {}, column {}, member {}: ({}, {}) is not within {:.3g} of ({}, {})", i, j,
                         member, found(i, j).real(), found(i, j).imag(), allowed, right.real(), right.imag());
    }
  }
  return {};
}

void clear_other_triangle(Uplo stored, Dense& matrix) {
  if (stored == Uplo::upper) matrix.triangularView<Eigen::StrictlyLower>().setZero();
  if (stored == Uplo::lower) matrix.triangularView<Eigen::StrictlyUpper>().setZero();
}

/// A solve on the right is the transpose of one on the left.
Dense as_on_left(const Problem& problem, const Dense& matrix) {
  return applied(problem.side == Side::left ? Trans::none : Trans::transpose, matrix);
}

template <class Real>
Dense substitute(const Dense& triangle, bool upper, const Dense& sides) {
  using Scalar = std::complex<Real>;
  const Eigen::MatrixX<Scalar> lower = (upper ? Dense(triangle.reverse()) : triangle).cast<Scalar>();
  Dense x = upper ? Dense(sides.colwise().reverse()) : sides;
  for (int64_t j = 0; j < x.cols(); ++j) {
    Eigen::VectorX<Scalar> column = x.col(j).cast<Scalar>();
    lower.template triangularView<Eigen::Lower>().solveInPlace(column);
    x.col(j) = column.template cast<Number>();
  }
  return upper ? Dense(x.colwise().reverse()) : x;
}

}  // namespace

std::vector<Comparison> compare_each(const Example& example, const std::vector<Matrices>& results) {
  const Problem& problem = example.problem;
  std::vector<Comparison> comparisons(results.size());
  std::vector<double> squared_norms(results.size());
  for (int64_t member = 0; member < problem.batch; ++member) {
    Sum expected = problem.op == Op::trsm ? Sum{} : expected_product(example, member);
    for (size_t i = 0; i < results.size(); ++i) {
      Dense found = dense(results[i], member);
      if (problem.op == Op::trsm) {
        expected = product_with_a(example, member, 1, found);
        if (example.alpha != 0.0) found = example.alpha * dense(example.b, member);
      }
      if (info_of(problem.op).c != Form::general) {
        for (Dense* matrix : {&found, &expected.value}) clear_other_triangle(problem.uplo, *matrix);
        expected.size = expected.size.array().isNaN().select(0, expected.size);
      }
      if (comparisons[i].wrong.empty()) comparisons[i].wrong = first_wrong(problem, member, expected, found);
      comparisons[i].error += (found - expected.value).squaredNorm();
      squared_norms[i] += expected.value.squaredNorm();
    }
  }
  for (size_t i = 0; i < results.size(); ++i) {
    double& error = comparisons[i].error;
    if (error != 0) error = std::sqrt(error / squared_norms[i]);
  }
  return comparisons;
}

double backward_error(const Example& example, const Matrices& x) {
  using Long = std::complex<long double>;
  const Problem& problem = example.problem;
  double worst = 0;
  for (int64_t member = 0; member < problem.batch; ++member) {
    const Dense a = as_on_left(problem, whole_a(example, member));
    const Dense solution = as_on_left(problem, dense(x, member));
    const Dense b = as_on_left(problem, dense(example.b, member));
    if (!solution.allFinite()) return INFINITY;
    const Eigen::MatrixX<Long> residual =
        a.cast<Long>().lazyProduct(solution.cast<Long>()) - Long(example.alpha) * b.cast<Long>();
    const Reals sizes = times(a.cwiseAbs(), solution.cwiseAbs()) + std::abs(example.alpha) * b.cwiseAbs();
    worst = std::max(worst, residual.cast<Number>().cwiseAbs().cwiseQuotient(sizes).maxCoeff());
  }
  return worst;
}

Matrices solve_by_substitution(const Example& example) {
  const Problem& problem = example.problem;
  const bool flipped = (problem.trans_a != Trans::none) != (problem.side == Side::right);
  const auto solve =
      problem.type == Type::f32 || problem.type == Type::c32 ? substitute<float> : substitute<double>;
  Matrices x = example.b;
  for (int64_t member = 0; member < problem.batch; ++member) {
    const Dense solution =
        as_on_left(problem, solve(as_on_left(problem, whole_a(example, member)),
                                  (problem.uplo == Uplo::upper) != flipped,
                                  as_on_left(problem, example.alpha * dense(example.b, member))));
    for (int64_t j = 0; j < problem.n; ++j) {
      for (int64_t i = 0; i < problem.m; ++i) x.set(i, j, member, solution(i, j));
    }
  }
  return x;
}

}  // namespace gemmsmith::test
