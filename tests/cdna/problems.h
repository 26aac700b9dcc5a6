// Problems and solutions for a kernel that a test has named.
#pragma once

#include <string>

#include "base/arithmetic.h"
#include "runtime/plans/plans.h"
#include "solutiondb/solution.h"

namespace gemmsmith::cdna {

/// With leading dimensions of whole vectors.
inline Problem problem_for(const Signature& signature, int64_t m, int64_t n, int64_t k, int64_t groups = 1) {
  Problem problem = packed({.type = signature.type,
                            .type_b = signature.type_b,
                            .out_type = signature.out_type,
                            .compute = signature.compute,
                            .trans_a = signature.trans_a ? Trans::transpose : Trans::none,
                            .trans_b = signature.trans_b ? Trans::transpose : Trans::none,
                            .m = m,
                            .n = n,
                            .k = k});
  problem.scale_a = signature.scale_a;
  problem.scale_b = signature.scale_b;
  problem.activation = signature.activation;
  problem.aux = signature.aux;
  problem.groups = signature.groups ? groups : 0;
  problem.beta_zero |= signature.activation == Activation::swiglu;
  for (int64_t* ld : {&problem.lda, &problem.ldb}) *ld = round_up(*ld, size_of(signature.type) == 1 ? 16 : 8);
  problem.stride_a = problem.lda * storage_of(problem, gemmsmith::Operand::a).columns;
  return canonical(problem);
}

inline Solution direct(const KernelPtr& kernel) { return {std::string(kDirectPlan), {{Role::gemm, kernel}}}; }

}  // namespace gemmsmith::cdna
