#include "solutiondb/kernel.h"

namespace gemmsmith {

Signature signature_of(const Problem& problem) {
  const OpInfo& op = info_of(problem.op);
  return {.type = problem.type,
          .out_type = problem.out_type,
          .triangle = op.c != Form::general || op.may_overwrite_b(),
          .type_b = problem.type_b,
          .scale_a = problem.scale_a,
          .scale_b = problem.scale_b,
          .activation = problem.activation,
          .aux = problem.aux,
          .groups = problem.groups != 0};
}

}  // namespace gemmsmith
