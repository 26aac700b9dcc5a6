// Copies operands to aligned, general matrices: transposing, conjugating and mirroring on the way.
#include "codegen/kernels/common/prepass.h"

using Square = Patch<EDGE, EDGE>;
static_assert(EDGE * Square::kPitch * sizeof(In) <= SHARED_BYTES);

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args) {
  const Square patch(args, args.first_block + block_index());
  await_previous_kernel();
  release_next_kernel();
  if (is_zero(alpha_of(args))) return;

  In* staged = reinterpret_cast<In*>(shared_memory());
  patch.stage(args, staged);

  In* target = member_of<In>(patch.target, patch.member);
  Square::for_each(patch.target.transposed, [&](int, int line_here, int k_here) {
    const i64 line = patch.first_line + line_here, k = patch.first_k + k_here;
    const i64 offset = patch.target.transposed ? line * patch.target.ld + k : k * patch.target.ld + line;
    if (line < patch.lines && k < args.k) target[offset] = staged[line_here * Square::kPitch + k_here];
  });
}
