#include "runtime/plans/plans.h"
#include "runtime/plans/product.h"
#include "runtime/plans/schedule.h"

namespace gemmsmith {
namespace {

/// If B is D, one block would overwrite what another has yet to read.
bool serves(Op op) { return is_product(op) && !info_of(op).may_overwrite_b(); }

void lay_out_direct(const Problem& problem, const Solution& solution, Layout& layout) {
  each_product(problem, layout, [&](const Launch& product) { append_product(product, solution, layout); });
}

}  // namespace

Plan direct_plan() { return {kDirectPlan, serves, {Role::gemm}, lay_out_direct, product_settings}; }

}  // namespace gemmsmith
