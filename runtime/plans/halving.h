// What the plans that halve a triangle share: where they cut it, and launches on its parts.
#pragma once

#include <algorithm>
#include <utility>

#include "runtime/plans/product.h"
#include "runtime/plans/residue_product.h"

namespace gemmsmith {

/// Rows of the triangle, and the rows or columns of B that go with them.
struct Range {
  int64_t first, size;
};

/// The late half of the result depends on the early half of B, and not the other way round.
struct Halves {
  Range early, late;
};

class Halving {
 public:
  /// Refuses a triangle that no memory holds, as its list of launches would take long to make.
  Halving(const Problem& problem, const Solution& solution, Layout& layout)
      : problem_(problem), solution_(solution), layout_(layout), right_(problem.side == Side::right) {
    if (problem.k > 1 << 20) layout.refusal = "the triangle's order is above the limit of 1048576";
  }

 protected:
  [[nodiscard]] bool is_leaf(Range range) const { return range.size <= solution_.settings.leaf; }

  [[nodiscard]] Halves halves_of(Range range) const {
    const int64_t leaf = solution_.settings.leaf;
    const Range first{range.first, ceil_div(range.size, leaf) / 2 * leaf};
    const Range second{range.first + first.size, range.size - first.size};
    const bool lower = (problem_.uplo == Uplo::lower) == (problem_.trans_a == Trans::none);
    return lower == right_ ? Halves{second, first} : Halves{first, second};
  }

  /// A block of op(A). One on the diagonal is a triangle.
  [[nodiscard]] MatrixArg part_of_a(Range rows, Range columns) const {
    MatrixArg a = matrix_arg(problem_, Operand::a);
    a.transposed = problem_.trans_a != Trans::none;
    a.conjugated = problem_.trans_a == Trans::conjugate;
    a.offset = a.transposed ? columns.first + rows.first * a.ld : rows.first + columns.first * a.ld;
    if (rows.first == columns.first) a.structure = structure_of(problem_, Form::triangular);
    return a;
  }

  [[nodiscard]] MatrixArg part_of(Operand operand, Range range) const {
    MatrixArg matrix = matrix_arg(problem_, operand);
    matrix.offset = range.first * (right_ ? matrix.ld : 1);
    return matrix;
  }

  /// A launch that overwrites part of D.
  [[nodiscard]] Launch launch_on(Range range, int64_t k) const {
    Launch launch{.b = Source::d, .c = Source::d};
    KernelArgs& args = launch.args;
    args.c = args.d = part_of(Operand::d, range);
    args.m = right_ ? problem_.m : range.size;
    args.n = right_ ? range.size : problem_.n;
    args.k = k;
    args.batch = problem_.batch;
    return launch;
  }

  /// The product that takes part `from` of B, or of D if that holds B, to part `to` of D.
  [[nodiscard]] Launch product_of(Range from, Range to) const {
    Launch launch = launch_on(to, from.size);
    if (!info_of(problem_.op).in_place) launch.b = Source::b;
    launch.args.a = right_ ? part_of(Operand::b, from) : part_of_a(to, from);
    launch.args.b = right_ ? part_of_a(from, to) : part_of(Operand::b, from);
    if (right_) std::swap(launch.a, launch.b);
    return launch;
  }

  /// Of a product off the diagonal. A solution with kernels for residues uses them for the first cut, and for
  /// others that are deep enough to gain.
  void append_update(const Launch& product) {
    const int64_t deep = std::min<int64_t>(problem_.k / 3, is_complex(problem_.type) ? 1024 : 4096);
    if (solution_.has(Role::modular) && product.args.k >= deep)
      return append_residue_product(product, solution_, 0, layout_);
    append_product(product, solution_, layout_);
  }

  const Problem& problem_;
  const Solution& solution_;
  Layout& layout_;
  bool right_;
};

}  // namespace gemmsmith
