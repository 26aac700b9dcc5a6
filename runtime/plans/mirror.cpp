#include "runtime/plans/mirror.h"

#include "runtime/plans/product.h"
#include "runtime/plans/schedule.h"

namespace gemmsmith {

bool can_mirror(const Problem& problem) {
  // With a conjugate, the two triangles would differ by more than that unless alpha were real.
  return problem.gram && problem.beta_zero && !problem.bias && problem.trans_a != Trans::conjugate &&
         problem.trans_b != Trans::conjugate;
}

Problem lower_triangle_of(Problem problem) {
  problem.op = Op::syrk;
  problem.uplo = Uplo::lower;
  problem.gram = false;
  return canonical(problem);
}

void append_mirror(const Problem& problem, const KernelInfo& mirror, Layout& layout) {
  constexpr int kBandTiles = 32;
  Launch launch{.role = Role::mirror,
                .args = {.d = matrix_arg(problem, Operand::d),
                         .m = problem.m,
                         .n = problem.n,
                         .batch = problem.batch,
                         .region = kLowerTiles}};
  launch.bytes = static_cast<double>(problem.m) * static_cast<double>(problem.n * problem.batch) *
                 size_of(problem.out_type);
  const int64_t blocks = schedule_tiles(launch.args, mirror, {.group = kBandTiles});
  append_launch(launch, blocks, layout);
  layout.needs_zero_beta = true;
}

}  // namespace gemmsmith
