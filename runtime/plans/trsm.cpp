// A triangular solve by halving: solve with one half of the triangle, subtract that from the rest of B by a
// product, and solve with the other half. The solve kernel takes the diagonal blocks that remain.
#include <algorithm>

#include "runtime/plans/halving.h"
#include "runtime/plans/plans.h"

namespace gemmsmith {
namespace {

constexpr int kLeafStep = 64;  // Cuts at its multiples keep the products aligned, and their tiles whole.
constexpr int kStepsToSubstitute = 12;  // What a block on the diagonal costs, in blocks below it.

class Solve : public Halving {
 public:
  using Halving::Halving;

  /// `fresh` if this part of B has yet to be multiplied by alpha.
  void solve(Range range, bool fresh) {
    if (layout_.refusal != nullptr) return;
    if (is_leaf(range)) return append_leaf(range, fresh);
    const auto [early, late] = halves_of(range);
    solve(early, fresh);
    subtract(early, late, fresh);
    solve(late, false);
  }

 private:
  void subtract(Range solved, Range rest, bool fresh) {
    Launch launch = product_of(solved, rest);
    KernelArgs& args = launch.args;
    args.k_order = solved.first < rest.first ? 1 : -1;
    launch.alpha = ScalarSource::constant_unless_alpha_is_zero;
    args.alpha.real = -1;
    launch.beta = fresh ? ScalarSource::alpha : ScalarSource::constant;
    args.beta.real = 1;
    append_update(launch);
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
};

void lay_out_trsm(const Problem& problem, const Solution& solution, Layout& layout) {
  const int leaf = solution.settings.leaf;
  if (leaf < 1 || leaf > solution.kernels.at(Role::solve)->info.max_extent) {
    layout.refusal = "the leaf does not fit the solve kernel";
  } else if (problem.k > leaf && !solution.has(Role::gemm)) {
    layout.refusal = "the triangle is too large for one launch";
  }
  Solve(problem, solution, layout).solve({0, problem.k}, true);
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
