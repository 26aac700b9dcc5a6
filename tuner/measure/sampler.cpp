// Checks an equation on random data against Eigen in double: all of a small one, and of a large one some rows
// and columns, the first and last among them.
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
  Indices members, rows, columns;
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

int64_t depth_of(const Equation& equation) { return equation.products.front().left.columns; }

Subset subset_for(const Equation& equation) {
  constexpr int64_t kElements = 1 << 15;  // Of each factor.
  constexpr int64_t kFewestLines = 6;
  constexpr int64_t kMostLines = 128;
  const View& result = equation.result.view;
  const int64_t affordable = kElements / std::max<int64_t>(depth_of(equation), 1);
  const auto lines =
      std::clamp<int64_t>(affordable / std::min(result.members, 2LL), kFewestLines, kMostLines);
  const int64_t used = std::min<int64_t>(lines, std::max(result.rows, result.columns));
  const int64_t members = std::max<int64_t>(2, std::min(affordable, 2 * kMostLines) / used);
  return {spread_over(result.members, members), spread_over(result.rows, lines),
          spread_over(result.columns, lines)};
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

Values times_transposed(const Values& left, const Values& right) {
  Values product{times_transposed(left.re, right.re)};
  if (left.is_complex()) {
    product.re -= times_transposed(left.im, right.im);
    product.im = times_transposed(left.re, right.im) + times_transposed(left.im, right.re);
  }
  return product;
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

/// The result, the addends, and each product's left and transposed right factor. The lists of members, rows
/// and columns lie one after the other.
std::vector<Part> parts_of(const Equation& equation, const Subset& subset) {
  const int64_t rows = std::ssize(subset.rows);
  const int64_t columns = std::ssize(subset.columns);
  const int64_t row_list = std::ssize(subset.members);
  const int64_t column_list = row_list + rows;
  std::vector<Part> parts{{equation.result.view, row_list, column_list, rows, columns}};
  for (const Term& term : equation.addends)
    parts.push_back({term.view, row_list, column_list, rows, columns});
  for (const Product& product : equation.products) {
    parts.push_back({product.left, row_list, -1, rows, depth_of(equation)});
    parts.push_back({transposed(product.right), column_list, -1, columns, depth_of(equation)});
  }
  for (size_t i = 1; i < parts.size(); ++i) {
    parts[i].offset = parts[i - 1].offset + parts[i - 1].member_size() * std::ssize(subset.members);
  }
  return parts;
}

double error_bound(const Equation& equation, double magnitudes, double right_value) {
  const Type type = equation.type;
  const double bound =
      static_cast<double>(depth_of(equation) + 16) * roundoff_of(accumulator_of(type)) * magnitudes;
  if (!is_narrow(type)) return bound;
  const double underflow = type == Type::f16 ? 0x1p-25 : 0;  // Half of the least subnormal.
  return bound + std::max((right_value + bound) * roundoff_of(type), underflow);
}

std::string text_of(std::complex<double> value) {
  if (value.imag() == 0) return fmt::format("{:.9g}", value.real());
  return fmt::format("{:.9g}{:+.9g}i", value.real(), value.imag());
}

struct ErrorSums {
  double squared_error = 0, squared_norm = 0;
  std::string excess;
};

void compare_member(const Equation& equation, const Subset& subset, int64_t member,
                    const std::vector<Values>& values, ErrorSums& sums) {
  struct Summand {
    std::complex<double> factor;
    Values values;
    Plane sizes;
  };
  std::vector<Summand> summands;
  auto next = values.begin() + 1;
  for (const Term& term : equation.addends) {
    summands.push_back({term.factor, *next, next->magnitudes()});
    ++next;
  }
  for (const Product& product : equation.products) {
    summands.push_back({product.factor, times_transposed(next[0], next[1]),
                        times_transposed(next[0].magnitudes(), next[1].magnitudes())});
    next += 2;
  }
  const Values& result = values.front();
  const auto size_of = [](std::complex<double> value) { return std::sqrt(std::norm(value)); };
  for (int64_t i = 0; i < result.re.rows(); ++i) {
    for (int64_t j = 0; j < result.re.cols(); ++j) {
      std::complex<double> expected = 0;
      double magnitudes = 0;
      for (const Summand& summand : summands) {
        expected += summand.factor * summand.values.at(i, j);
        magnitudes += size_of(summand.factor) * summand.sizes(i, j);
      }
      const std::complex<double> found = equation.result.factor * result.at(i, j);
      sums.squared_error += std::norm(found - expected);
      sums.squared_norm += std::norm(expected);
      const double bound = error_bound(equation, magnitudes, size_of(expected));
      if ((std::isfinite(bound) && size_of(found - expected) <= bound) || !sums.excess.empty()) continue;
      sums.excess =
          fmt::format("row {}, column {} of member {} is {}, but must be within {:.3g} of {}", subset.rows[i],
                      subset.columns[j], member, text_of(found), bound, text_of(expected));
    }
  }
}

}  // namespace

Accuracy sample_accuracy(const Equation& equation, const Instruments& instruments, Slab& indices,
                         Slab& scratch) {
  const View& result = equation.result.view;
  if (result.rows * result.columns * result.members == 0) return {};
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

  ErrorSums sums;
  for (int64_t i = 0; i < members; ++i) {
    std::vector<Values> values;
    values.reserve(parts.size());
    for (const Part& part : parts) values.push_back(part.values_of(i, gathered));
    compare_member(equation, subset, subset.members[i], values, sums);
  }
  return {sums.squared_error == 0 ? 0 : std::sqrt(sums.squared_error / sums.squared_norm), sums.excess};
}

}  // namespace gemmsmith::measure
