#include "runtime/plans/plans.h"
#include "runtime/plans/product.h"

namespace gemmsmith {

void lay_out_direct(const Problem& problem, const Solution& solution, Layout& layout) {
  if (solution.main_kernel().info.reads_pieces) {
    layout.refusal = "the kernel needs its operands split";
    return;
  }
  append_product(whole_product(problem), solution, layout);
}

}  // namespace gemmsmith
