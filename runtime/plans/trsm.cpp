// A triangular solve by halving: solve with one half of the triangle, subtract that from the rest of B by a
// product, and solve with the other half. The solve kernel takes the diagonal blocks that remain.
#include <algorithm>

#include "runtime/plans/plans.h"
#include "runtime/plans/product.h"

namespace gemmsmith {
namespace {

constexpr int kLeafStep = 64;  // Cuts at its multiples keep the products aligned, and their tiles whole.
constexpr int kStepsToSubstitute = 12;  // What a block on the diagonal costs, in blocks below it.

/// No memory holds a larger triangle, and its list of launches would take long to make.
constexpr int64_t kLargestOrder = 1 << 20;

/// Rows of the triangle, and the rows or columns of B that go with them.
struct Range {
  int64_t first, size;
};

class Halving {
 public:
  Halving(const Problem& problem, const Solution& solution, Layout& layout)
      : problem_(problem), solution_(solution), layout_(layout), right_(problem.side == Side::right) {}

  /// `fresh` if this part of B has yet to be multiplied by alpha.
  void solve(Range range, bool fresh) {
    if (layout_.refusal != nullptr) return;
    const int64_t leaves = ceil_div(range.size, solution_.settings.leaf);
    if (leaves == 1) return append_leaf(range, fresh);

    Range early{range.first, leaves / 2 * solution_.settings.leaf};
    Range late{range.first + early.size, range.size - early.size};
    const bool lower = (problem_.uplo == Uplo::lower) == (problem_.trans_a == Trans::none);
    if (lower == right_) std::swap(early, late);
    solve(early, fresh);
    append_update(early, late, fresh);
    solve(late, false);
  }

 private:
  /// A block of op(A).
  [[nodiscard]] MatrixArg part_of_a(Range rows, Range columns) const {
    MatrixArg a = matrix_arg(problem_, Operand::a);
    a.transposed = problem_.trans_a != Trans::none;
    a.conjugated = problem_.trans_a == Trans::conjugate;
    a.offset = a.transposed ? columns.first + rows.first * a.ld : rows.first + columns.first * a.ld;
    return a;
  }

  [[nodiscard]] MatrixArg part_of_b(Range range) const {
    MatrixArg b = matrix_arg(problem_, Operand::d);
    b.offset = range.first * (right_ ? b.ld : 1);
    return b;
  }

  /// A launch that overwrites part of B.
  [[nodiscard]] Launch launch_on(Range range, int64_t k) const {
    Launch launch{.b = Source::d, .c = Source::d};
    KernelArgs& args = launch.args;
    args.c = args.d = part_of_b(range);
    args.m = right_ ? problem_.m : range.size;
    args.n = right_ ? range.size : problem_.n;
    args.k = k;
    args.batch = problem_.batch;
    return launch;
  }

  void append_update(Range solved, Range rest, bool fresh) {
    Launch launch = launch_on(rest, solved.size);
    KernelArgs& args = launch.args;
    args.a = right_ ? part_of_b(solved) : part_of_a(rest, solved);
    args.b = right_ ? part_of_a(solved, rest) : part_of_b(solved);
    args.k_order = solved.first < rest.first ? 1 : -1;
    if (right_) std::swap(launch.a, launch.b);
    launch.alpha = ScalarSource::constant_unless_alpha_is_zero;
    args.alpha.real = -1;
    launch.beta = fresh ? ScalarSource::alpha : ScalarSource::constant;
    args.beta.real = 1;
    append_product(launch, solution_, layout_);
  }

  void append_leaf(Range range, bool fresh) {
    const KernelInfo& kernel = solution_.kernels.at(Role::solve)->info;
    Launch launch = launch_on(range, range.size);
    KernelArgs& args = launch.args;
    launch.role = Role::solve;
    launch.alpha = fresh ? ScalarSource::alpha : ScalarSource::constant_unless_alpha_is_zero;
    launch.beta = ScalarSource::constant;
    args.alpha.real = 1;
    args.a = part_of_a(range, range);
    args.a.structure =
        (problem_.uplo == Uplo::upper ? kUpper : kLower) | (problem_.diag == Diag::unit ? kUnitDiagonal : 0);
    args.d.transposed = right_;

    const int64_t right_hand_sides = right_ ? problem_.m : problem_.n;
    const int64_t strips = ceil_div(right_hand_sides, kernel.tile_n);
    const int64_t panels = ceil_div(range.size, kernel.tile_k);
    args.tiles_n = static_cast<int>(strips);
    launch.k_steps = panels * (panels - 1) / 2 + panels * kStepsToSubstitute;
    launch.bytes = (2.0 * right_hand_sides + 0.5 * range.size) *
                   static_cast<double>(range.size * problem_.batch) * size_of(problem_.type);
    append_launch(launch, strips * problem_.batch, layout_);
  }

  const Problem& problem_;
  const Solution& solution_;
  Layout& layout_;
  bool right_;
};

void lay_out_trsm(const Problem& problem, const Solution& solution, Layout& layout) {
  const int leaf = solution.settings.leaf;
  if (leaf < 1 || leaf > solution.kernels.at(Role::solve)->info.max_extent) {
    layout.refusal = "the leaf does not fit the solve kernel";
  } else if (problem.k > leaf && !solution.has(Role::gemm)) {
    layout.refusal = "the triangle is too large for one launch";
  } else if (problem.k > kLargestOrder) {
    layout.refusal = "the triangle's order is above the limit of 1048576";
  }
  Halving(problem, solution, layout).solve({0, problem.k}, true);
  // Solve kernels read the caller's inputs before they wait for the previous kernel, which may be writing
  // them.
  if (layout.refusal == nullptr) layout.launches.front().may_overlap = false;
}

std::vector<Settings> trsm_settings(const Problem& problem, const Solution& solution, const DeviceInfo&) {
  // As few leaves as the kernel allows, and as equal as can be.
  const int64_t most = solution.kernels.at(Role::solve)->info.max_extent;
  const int64_t order = std::max<int64_t>(problem.k, 1);
  const int64_t leaf = std::min(most, round_up(ceil_div(order, ceil_div(order, most)), kLeafStep));
  return {{.group = solution.has(Role::gemm) ? 16 : 1, .leaf = static_cast<int>(leaf)}};
}

}  // namespace

Plan trsm_plan() {
  return {kTrsmPlan, [](Op op) { return op == Op::trsm; }, {Role::solve}, lay_out_trsm, trsm_settings};
}

}  // namespace gemmsmith
