// Checks an equation on random data against Eigen in double, or wider for FP64: all of a small one, and of a
// large one some rows and columns, the first and last among them.
#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <random>

#include "tuner/measure/equation_checks.h"

namespace gemmsmith::measure {
namespace {

using Indices = std::vector<long long>;
using Plane = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Subset {
  Indices members, rows, columns;  ///< With a gate, the rows of the gates and then those of their partners.
};

/// `count` of `extent` indices: both ends, and one from each stretch between.
Indices spread_over(int64_t extent, int64_t count) {
  count = std::min(count, extent);
  std::minstd_rand random(extent);
  Indices indices;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t begin = i * extent / count;
    const int64_t end = (i + 1) * extent / count;
    indices.push_back(i + 1 == count ? end - 1 : i == 0 ? 0 : begin + random() % (end - begin));
  }
  return indices;
}

Subset subset_for(const Equation& equation) {
  constexpr int64_t kElements = 1 << 15;  // Of each factor.
  constexpr int64_t kFewestLines = 6;
  constexpr int64_t kMostLines = 128;
  const View& result = equation.result.view;
  const int64_t affordable = kElements / std::max<int64_t>(equation.depth(), 1);
  const auto lines =
      std::clamp<int64_t>(affordable / std::min(result.members, 2LL), kFewestLines, kMostLines);
  const int64_t used = std::min<int64_t>(lines, std::max(result.rows, result.columns));
  const int64_t members = std::max<int64_t>(2, std::min(affordable, 2 * kMostLines) / used);
  Indices rows = spread_over(result.rows, lines);
  for (size_t i = 0, gates = equation.is_gated() ? rows.size() : 0; i < gates; ++i)
    rows.push_back(rows[i] + result.rows);
  return {spread_over(result.members, members), rows, spread_over(result.columns, lines)};
}

/// A complex matrix as two real ones, so that one kind of product serves every type.
struct Values {
  Plane re, im;  ///< `im` is empty for real data.

  [[nodiscard]] bool is_complex() const { return im.size() != 0; }
  [[nodiscard]] std::complex<double> at(int64_t row, int64_t column) const {
    return {re(row, column), is_complex() ? im(row, column) : 0};
  }
  [[nodiscard]] Plane magnitudes() const {
    if (!is_complex()) return re.cwiseAbs();
    return (re.cwiseAbs2() + im.cwiseAbs2()).cwiseSqrt();
  }
};

Plane times_transposed(const Plane& left, const Plane& right) { return left * right.transpose(); }

/// The same with wider sums. A reference for FP64 would otherwise err as much as what it judges.
Eigen::MatrixX<long double> wide_times_transposed(const Plane& left, const Plane& right) {
  return left.cast<long double>().lazyProduct(right.cast<long double>().transpose());
}

/// From the products of their planes, by one of the two above. Wider sums are rounded once.
Values product_by(const auto& times, const Values& left, const Values& right) {
  if (!left.is_complex()) return {times(left.re, right.re).template cast<double>()};
  return {(times(left.re, right.re) - times(left.im, right.im)).template cast<double>(),
          (times(left.re, right.im) + times(left.im, right.re)).template cast<double>()};
}

/// The sampled part of one view, among the gathered values.
struct Part {
  View view;
  int64_t row_list, column_list;  ///< Where the lists start; a negative one stands for all columns.
  int64_t rows, columns;
  int64_t offset = 0;

  [[nodiscard]] int64_t member_size() const { return rows * columns * (view.complex ? 2 : 1); }
  [[nodiscard]] Values values_of(int64_t member, const std::vector<double>& gathered) const {
    const double* first = gathered.data() + offset + member * member_size();
    Values values{Eigen::Map<const Plane>(first, rows, columns)};
    if (view.complex) values.im = Eigen::Map<const Plane>(first + rows * columns, rows, columns);
    return values;
  }
};

/// The result, any second output, the addends, and each product's left and transposed right factor. The lists
/// of members, rows and columns lie one after the other.
std::vector<Part> parts_of(const Equation& equation, const Subset& subset) {
  const int64_t rows = std::ssize(subset.rows);
  const int64_t columns = std::ssize(subset.columns);
  const int64_t row_list = std::ssize(subset.members);
  const int64_t column_list = row_list + rows;
  std::vector<Part> parts{
      {equation.result.view, row_list, column_list, equation.is_gated() ? rows / 2 : rows, columns}};
  if (equation.aux) parts.push_back({*equation.aux, row_list, column_list, rows, columns});
  for (const Term& term : equation.addends)
    parts.push_back({term.view, row_list, column_list, rows, columns});
  for (const Product& product : equation.products) {
    parts.push_back({product.left, row_list, -1, rows, equation.depth()});
    parts.push_back({transposed(product.right), column_list, -1, columns, equation.depth()});
  }
  for (size_t i = 1; i < parts.size(); ++i) {
    parts[i].offset = parts[i - 1].offset + parts[i - 1].member_size() * std::ssize(subset.members);
  }
  return parts;
}

std::string text_of(std::complex<double> value) {
  if (value.imag() == 0) return fmt::format("{:.9g}", value.real());
  return fmt::format("{:.9g}{:+.9g}i", value.real(), value.imag());
}

double size_of(std::complex<double> value) { return std::sqrt(std::norm(value)); }

/// An exact value, and how far from it a right result may be.
struct Expected {
  std::complex<double> value;
  double bound = 0;
};

/// The right-hand side of one member's equation, before any activation.
class Sums {
 public:
  /// `next` is at the values of the first addend.
  Sums(const Equation& equation, const Bounds& bounds, std::vector<Values>::const_iterator next) {
    for (const Term& term : equation.addends) {
      summands_.push_back({term.factor, *next, bounds.sums * next->magnitudes()});
      ++next;
    }
    for (const Product& product : equation.products) {
      summands_.push_back(
          {product.factor,
           real_of(equation.input_type) == Type::f64 ? product_by(wide_times_transposed, next[0], next[1])
                                                     : product_by(times_transposed, next[0], next[1]),
           (bounds.sums + bounds.products) * times_transposed(next[0].magnitudes(), next[1].magnitudes())});
      next += 2;
    }
  }

  [[nodiscard]] Expected at(int64_t row, int64_t column) const {
    Expected sum;
    for (const Summand& summand : summands_) {
      sum.value += summand.factor * summand.values.at(row, column);
      sum.bound += size_of(summand.factor) * summand.bounds(row, column);
    }
    return sum;
  }

 private:
  struct Summand {
    std::complex<double> factor;
    Values values;
    Plane bounds;
  };
  std::vector<Summand> summands_;
};

Expected through(Activation activation, const Bounds& bounds, const Expected& x) {
  constexpr double kSteepest = 1.13;  // Of any activation.
  if (activation == Activation::none) return x;
  return {activated(activation, x.value.real()),
          kSteepest * x.bound + bounds.activation * (size_of(x.value) + x.bound)};
}

Expected product_of(const Expected& x, const Expected& y) {
  return {x.value * y.value, x.bound * (size_of(y.value) + y.bound) + size_of(x.value) * y.bound};
}

Expected rounded(const Bounds& bounds, Expected x) {
  x.bound += std::max((size_of(x.value) + x.bound) * bounds.roundoff, bounds.underflow);
  return x;
}

void compare_member(const Equation& equation, const Bounds& bounds, const Subset& subset, int64_t member,
                    const std::vector<Values>& values, Accuracy& accuracy) {
  const auto judge = [&](int64_t i, int64_t j, bool of_aux, std::complex<double> found,
                         const Expected& exact) {
    const auto [expected, bound] = rounded(bounds, exact);
    accuracy.squared_error += std::norm(found - expected);
    accuracy.squared_norm += std::norm(expected);
    if ((std::isfinite(bound) && size_of(found - expected) <= bound) || !accuracy.excess.empty()) return;
    accuracy.excess = fmt::format("{} is {}, but must be within {:.3g} of {}",
                                  describe(equation, {member, subset.rows[i], subset.columns[j], of_aux}),
                                  text_of(found), bound, text_of(expected));
  };
  const Sums sums(equation, bounds, values.begin() + (equation.aux ? 2 : 1));
  const Values& result = values.front();
  const int64_t rows = result.re.rows();
  for (int64_t i = 0; i < std::ssize(subset.rows); ++i) {
    for (int64_t j = 0; j < result.re.cols(); ++j) {
      if (equation.aux) judge(i, j, true, values[1].at(i, j), sums.at(i, j));
      if (i >= rows) continue;
      Expected expected = through(equation.activation, bounds, sums.at(i, j));
      if (equation.is_gated()) expected = product_of(expected, sums.at(i + rows, j));
      judge(i, j, false, equation.result.factor * result.at(i, j), expected);
    }
  }
}

void compare(const Equation& equation, const Bounds& bounds, const Instruments& instruments,
             GrowingBuffer& indices, GrowingBuffer& scratch, Accuracy& accuracy) {
  const View& result = equation.result.view;
  if (result.rows * result.columns * result.members == 0) return;
  const Subset subset = subset_for(equation);
  const std::vector<Part> parts = parts_of(equation, subset);
  const int64_t members = std::ssize(subset.members);

  Indices lists = subset.members;
  for (const Indices* list : {&subset.rows, &subset.columns}) {
    lists.insert(lists.end(), list->begin(), list->end());
  }
  const long long* const listed = indices.upload(instruments, lists);
  const size_t count = parts.back().offset + parts.back().member_size() * members;
  scratch.reserve(instruments, count * sizeof(double));
  for (const Part& part : parts) {
    const Gather gather{listed, listed + part.row_list,
                        part.column_list < 0 ? nullptr : listed + part.column_list,
                        scratch.as<double>() + part.offset};
    instruments.gather(part.view, gather, members, part.rows, part.columns);
  }
  const auto gathered = instruments.download<double>(scratch.data(), count);

  for (int64_t i = 0; i < members; ++i) {
    std::vector<Values> values;
    values.reserve(parts.size());
    for (const Part& part : parts) values.push_back(part.values_of(i, gathered));
    compare_member(equation, bounds, subset, subset.members[i], values, accuracy);
  }
}

}  // namespace

Accuracy sample_accuracy(std::span<const Equation> equations, const Leeway& leeway,
                         const Instruments& instruments, GrowingBuffer& indices, GrowingBuffer& scratch) {
  constexpr int64_t kMostGroups = 4;
  Accuracy accuracy;
  for (const long long i : spread_over(std::ssize(equations), kMostGroups))
    compare(equations[i], bounds_for(equations[i], leeway, instruments.on_gpu()), instruments, indices,
            scratch, accuracy);
  return accuracy;
}

}  // namespace gemmsmith::measure
