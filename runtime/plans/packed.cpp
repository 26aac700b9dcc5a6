// A product whose kernel cannot read an operand (misaligned, otherwise transposed, or stored as one triangle)
// reads a copy. B is also copied where D may overwrite it.
#include "runtime/plans/plans.h"
#include "runtime/plans/prepass.h"
#include "runtime/plans/schedule.h"

namespace gemmsmith {
namespace {

void lay_out_packed(const Problem& problem, const Solution& solution, Layout& layout) {
  const KernelInfo& kernel = solution.kernels.at(Role::gemm)->info;
  each_product(problem, layout, [&](Launch product) {
    Prepass copies(product, solution.kernels.at(Role::pack)->info);
    const auto pack_unless_readable = [&](bool of_b, bool transposed, int alignment) {
      const MatrixArg& operand = of_b ? product.args.b : product.args.a;
      const bool readable = (operand.transposed != 0) == transposed && operand.structure == kGeneral &&
                            is_aligned(operand, problem.type, alignment) &&
                            !info_of(problem.op).may_overwrite_b();
      return readable ? CopyArg{} : copies.pack(product, of_b, transposed, layout);
    };
    copies.append({pack_unless_readable(false, kernel.signature.trans_a, kernel.align_a),
                   pack_unless_readable(true, kernel.signature.trans_b, kernel.align_b)},
                  layout);
    if (layout.refusal == nullptr) append_product(product, solution, layout);
  });
}

}  // namespace

Plan packed_plan() {
  return {kPackedPlan, is_product, {Role::gemm, Role::pack}, lay_out_packed, product_settings};
}

}  // namespace gemmsmith
