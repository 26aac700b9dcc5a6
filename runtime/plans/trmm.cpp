// A triangular product that needs no workspace, even if B is D. Each part of B is overwritten after its last
// use, and a diagonal block fits one tile, so a block of threads alone reads what it overwrites.
#include "runtime/plans/halving.h"
#include "runtime/plans/plans.h"

namespace gemmsmith {
namespace {

class Multiplication : public Halving {
 public:
  using Halving::Halving;

  void multiply(Range range) {
    if (layout_.refusal != nullptr) return;
    if (is_leaf(range)) return append_product(with_beta(product_of(range, range), 0), solution_, layout_);
    const auto [early, late] = halves_of(range);
    multiply(late);
    append_update(with_beta(product_of(early, late), 1));
    multiply(early);
  }

 private:
  static Launch with_beta(Launch product, double beta) {
    product.beta = ScalarSource::constant;
    product.args.beta.real = beta;
    return product;
  }
};

int largest_leaf(const Problem& problem, const Solution& solution) {
  const KernelInfo& kernel = solution.kernels.at(Role::gemm)->info;
  return problem.side == Side::left ? kernel.tile_m : kernel.tile_n;
}

void lay_out_trmm(const Problem& problem, const Solution& solution, Layout& layout) {
  const Settings& settings = solution.settings;
  if (settings.leaf < 1 || settings.leaf > largest_leaf(problem, solution) || settings.splits != 1)
    layout.refusal = "the leaf does not fit one block";
  Multiplication(problem, solution, layout).multiply({0, problem.k});
}

std::vector<Settings> trmm_settings(const Problem& problem, const Solution& solution, const DeviceInfo&) {
  return {{.group = 8, .leaf = largest_leaf(problem, solution)}};
}

}  // namespace

Plan trmm_plan() {
  return {kTrmmPlan, [](Op op) { return op == Op::trmm; }, {Role::gemm}, lay_out_trmm, trmm_settings};
}

}  // namespace gemmsmith
