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

void append_mirror(const Problem& problem, const Solution& solution, Layout& layout) {
  constexpr int kRunBytes = 16, kBandTiles = 32;
  layout.needs_zero_beta = true;
  const MatrixArg d = matrix_arg(problem, Operand::d);
  const double bytes = static_cast<double>(problem.m) * static_cast<double>(problem.n * problem.batch) *
                       size_of(problem.out_type);

  Launch& last = layout.launches.back();
  if (solution.kernels.at(last.role)->info.stores_mirror_image && last.args.splits == 1 &&
      is_aligned(d, problem.out_type, kRunBytes) && problem.m * size_of(problem.out_type) % kRunBytes == 0) {
    last.args.d = d;
    last.args.mirrored = 1;
    last.bytes += bytes / 2;
    demand_alignment(Source::d, kRunBytes, layout);
    return;
  }
  Launch launch{
      .role = Role::mirror,
      .args = {.d = d, .m = problem.m, .n = problem.n, .batch = problem.batch, .region = kLowerTiles},
      .bytes = bytes};
  const int64_t blocks =
      schedule_tiles(launch.args, solution.kernels.at(Role::mirror)->info, {.group = kBandTiles});
  append_launch(launch, blocks, layout);
}

}  // namespace gemmsmith
