#include "runtime/plans/plans.h"
#include "runtime/plans/product.h"
#include "runtime/plans/schedule.h"

namespace gemmsmith {
namespace {

void lay_out_direct(const Problem& problem, const Solution& solution, Layout& layout) {
  append_product(whole_product(problem), solution, layout);
}

}  // namespace

Plan direct_plan() { return {kDirectPlan, is_one_product, {Role::gemm}, lay_out_direct, product_settings}; }

}  // namespace gemmsmith
