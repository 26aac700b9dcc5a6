// A product whose kernel cannot read an operand (misaligned, otherwise transposed, or symmetric) reads a
// copy.
#include "runtime/plans/plans.h"
#include "runtime/plans/prepass.h"
#include "runtime/plans/schedule.h"

namespace gemmsmith {
namespace {

constexpr int64_t kLineAlignment = 128;  // Bytes: a cache line.

void lay_out_packed(const Problem& problem, const Solution& solution, Layout& layout) {
  const KernelInfo& kernel = solution.kernels.at(Role::gemm)->info;
  Launch product = whole_product(problem);
  Prepass pack(product, solution.kernels.at(Role::pack)->info);
  const int size = size_of(problem.type);

  const auto pack_unless_readable = [&](bool of_b, bool transposed, int alignment) -> CopyArg {
    MatrixArg& operand = of_b ? product.args.b : product.args.a;
    if ((operand.transposed != 0) == transposed && operand.structure == kGeneral &&
        is_aligned(operand, problem.type, alignment)) {
      return {};
    }
    const int64_t lines = of_b ? problem.n : problem.m, members = distinct_members(operand, problem.batch);
    const bool k_major = transposed != of_b;
    const int64_t ld = round_up(k_major ? problem.k : lines, kLineAlignment / size);
    const int64_t elements = ld * (k_major ? lines : problem.k);
    const CopyArg copy{.start = layout.reserve(elements * members * size),
                       .ld = ld,
                       .stride = members > 1 ? elements : 0,
                       .transposed = transposed,
                       .blocks = pack.cover(operand, lines)};
    operand = {.ld = ld, .stride = copy.stride, .offset = copy.start / size, .transposed = transposed};
    (of_b ? product.b : product.a) = Source::workspace;
    return copy;
  };
  pack.append({pack_unless_readable(false, kernel.signature.trans_a, kernel.align_a),
               pack_unless_readable(true, kernel.signature.trans_b, kernel.align_b)},
              layout);
  if (layout.refusal == nullptr) append_product(product, solution, layout);
}

}  // namespace

Plan packed_plan() {
  return {kPackedPlan, is_one_product, {Role::gemm, Role::pack}, lay_out_packed, product_settings};
}

}  // namespace gemmsmith
