#include "tests/kernels/support/reference.h"

#include <fmt/core.h>

#include <Eigen/Core>
#include <numbers>
#include <set>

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

/// Multiplies op(A) or op(B) by its scales.
Dense scaled(const Example& example, Operand operand, int64_t group, Dense factor) {
  if ((operand == Operand::a ? example.problem.scale_a : example.problem.scale_b) == Scale::none)
    return factor;
  for (int64_t j = 0; j < factor.cols(); ++j) {
    for (int64_t i = 0; i < factor.rows(); ++i)
      factor(i, j) *=
          operand == Operand::a ? example.scale_of(operand, i, j, group) : example.scale_of(operand, j, i, 0);
  }
  return factor;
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
  Sum sum{Dense::Zero(left.rows(), right.cols()), Reals::Zero(left.rows(), right.cols())};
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

/// Before any activation. It leaves out the columns that no group has.
Sum expected_product(const Example& example, int64_t member) {
  const Problem& problem = example.problem;
  if (info_of(problem.op).c != Form::general) return expected_rank_update(example, member);
  const Dense b = scaled(example, Operand::b, 0, applied(problem.trans_b, dense(example.b, member)));
  const Dense c = example.beta == 0.0 ? Dense(0, problem.n) : dense(example.c, member);
  const std::vector<int64_t> ends = example.column_ends();
  Sum whole{Dense(problem.m, ends.back()), Reals(problem.m, ends.back())};
  for (int64_t group = 0, first = 0; group < std::ssize(ends); first = ends[group++]) {
    const int64_t width = ends[group] - first;
    const Dense a = scaled(example, Operand::a, group, whole_a(example, member + group));
    Sum sum = problem.side == Side::left ? product_of(example, example.alpha, a, b.middleCols(first, width))
                                         : product_of(example, example.alpha, b, a);
    sum.add(example.beta, c.middleCols(first, width));
    if (problem.bias) sum.add(1, dense(example.bias, group).replicate(1, width));
    whole.value.middleCols(first, width) = sum.value;
    whole.size.middleCols(first, width) = sum.size;
  }
  return whole;
}

/// Right values, and how far from them a kernel may be before it rounds to the output's type.
struct Expected {
  Dense value;
  Reals error;
};

Expected with_error(const Problem& problem, const Sum& sum) {
  const double roundings = size_of(problem.type) == 1 ? 16 : static_cast<double>(problem.k + 16);
  const double of_inputs = problem.compute == Compute::tf32 ? 0x1p-10 + 0x1p-22 : 0;
  const double roundoff = roundoff_of(scalar_type_of(problem.type, problem.out_type));
  return {sum.value, sum.size * (roundings * roundoff + of_inputs)};
}

double activated(Activation activation, double x) {
  switch (activation) {
    case Activation::none:
      break;
    case Activation::relu:
      return x < 0 ? 0 : x;
    case Activation::gelu:
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case Activation::gelu_tanh:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    case Activation::silu:
    case Activation::swiglu:
      return x / (1 + std::exp(-x));
  }
  return x;
}

Expected activated(Activation activation, const Expected& before) {
  if (activation == Activation::none) return before;
  constexpr double kSteepestSlope = 1.13, kOwnError = 0x1p-21;  // The latter as a share of the argument.
  const int64_t rows = before.value.rows() / (activation == Activation::swiglu ? 2 : 1);
  Expected after{Dense(rows, before.value.cols()), Reals(rows, before.value.cols())};
  for (int64_t j = 0; j < after.value.cols(); ++j) {
    for (int64_t i = 0; i < rows; ++i) {
      const double x = before.value(i, j).real();
      double value = activated(activation, x);
      double error = kSteepestSlope * before.error(i, j) + kOwnError * std::abs(x);
      if (activation == Activation::swiglu) {
        const double up = before.value(i + rows, j).real(), error_of_up = before.error(i + rows, j);
        error = error * (std::abs(up) + error_of_up) + std::abs(value) * error_of_up;
        value *= up;
      }
      after.value(i, j) = value;
      after.error(i, j) = error;
    }
  }
  return after;
}

double allowance(const Problem& problem, double error, double value) {
  if (size_of(problem.out_type) > 2) return error;
  return error + (value + error) * roundoff_of(problem.out_type) + 0x1p-25;
}

bool is_right(const Example& example, Number found, Number right, double allowed) {
  if (const auto special = static_cast<float>(right.real()); example.has_specials && !std::isfinite(special))
    return std::isnan(special) ? std::isnan(found.real()) : found.real() == special;
  return std::isfinite(allowed) && std::abs(found - right) <= allowed;
}

/// Such as "0-7 64 128-135".
std::string as_ranges(const std::set<int64_t>& numbers) {
  constexpr size_t kLongest = 80;
  std::string text;
  for (const int64_t number : numbers) {
    const bool starts = !numbers.contains(number - 1), ends = !numbers.contains(number + 1);
    if (starts && text.size() > kLongest) return text + " ...";
    if (starts || ends) text += fmt::format("{}{}", starts ? " " : "-", number);
  }
  return text;
}

std::string first_wrong(const Example& example, int64_t member, const Expected& expected,
                        const Dense& found) {
  constexpr int kShown = 3;
  std::string text;
  std::set<int64_t> rows, columns;
  int64_t count = 0;
  for (int64_t j = 0; j < found.cols(); ++j) {
    for (int64_t i = 0; i < found.rows(); ++i) {
      const Number right = expected.value(i, j);
      const double allowed = allowance(example.problem, expected.error(i, j), std::abs(right));
      if (is_right(example, found(i, j), right, allowed)) continue;
      rows.insert(i);
      columns.insert(j);
      if (++count > kShown) continue;
      text +=
          fmt::format("row {}, column {}, member {}: ({}, {}) is not within {:.3g} of ({}, {})\n", i, j,
                      member, found(i, j).real(), found(i, j).imag(), allowed, right.real(), right.imag());
    }
  }
  if (count == 0) return {};
  return text + fmt::format("{} of {} are wrong, in rows{} and columns{}", count, found.size(),
                            as_ranges(rows), as_ranges(columns));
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

std::vector<Comparison> compare_after(Activation activation, const Example& example,
                                      const std::vector<Matrices>& results) {
  const Problem& problem = example.problem;
  std::vector<Comparison> comparisons(results.size());
  std::vector<double> squared_norms(results.size());
  for (int64_t member = 0; member < problem.batch; ++member) {
    Expected expected;
    if (problem.op != Op::trsm)
      expected = activated(activation, with_error(problem, expected_product(example, member)));
    for (size_t i = 0; i < results.size(); ++i) {
      Dense found = dense(results[i], member).leftCols(example.column_ends().back());
      if (problem.op == Op::trsm) {
        expected = with_error(problem, product_with_a(example, member, 1, found));
        if (example.alpha != 0.0) found = example.alpha * dense(example.b, member);
      }
      if (info_of(problem.op).c != Form::general) {
        for (Dense* matrix : {&found, &expected.value}) clear_other_triangle(problem.uplo, *matrix);
        expected.error = expected.error.array().isNaN().select(0, expected.error);
      }
      if (comparisons[i].wrong.empty()) comparisons[i].wrong = first_wrong(example, member, expected, found);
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

}  // namespace

std::vector<Comparison> compare_each(const Example& example, const std::vector<Matrices>& results) {
  return compare_after(example.problem.activation, example, results);
}

Comparison compare_aux(const Example& example, const Matrices& aux) {
  return compare_after(Activation::none, example, {aux})[0];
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
