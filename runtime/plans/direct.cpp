#include "runtime/plans/plans.h"
#include "runtime/plans/product.h"

namespace gemmsmith {

void lay_out_direct(const Problem& problem, const Solution& solution, Layout& layout) {
  append_product(whole_product(problem), solution, layout);
}

}  // namespace gemmsmith
