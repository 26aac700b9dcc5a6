// Copies operands to aligned, general matrices: transposing, conjugating and mirroring on the way.
#include "codegen/kernels/common/prepass.h"

using Square = Patch<EDGE, EDGE>;
static_assert(EDGE * Square::kPitch * sizeof(In) <= SHARED_BYTES);

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args, ARGUMENT PrepassArgs prepass) {
  const Square patch(args, prepass);
  await_previous_kernel();
  release_next_kernel();
  if (is_zero(alpha_of(args))) return;

  In* staged = reinterpret_cast<In*>(shared_memory());
  patch.stage(args, staged);

  // Neighbouring threads write neighbouring rows of the target as it is stored.
  constexpr int kAbreast = THREADS / EDGE;
  const bool along_k = patch.target.transposed;
  const int row = thread_index() % EDGE, column = thread_index() / EDGE;
  const i64 first_row = along_k ? patch.first_k : patch.first_line;
  const i64 first_column = along_k ? patch.first_line : patch.first_k;
  if (first_row + row >= (along_k ? args.k : patch.lines)) return;
  const int columns = least<i64>((along_k ? patch.lines : args.k) - first_column, EDGE);
  In* target = in_workspace<In>(args, patch.target.start) + patch.member * patch.target.stride + first_row +
               row + first_column * patch.target.ld;
#pragma unroll
  for (int j = column; j < column + EDGE; j += kAbreast) {
    if (j < columns)
      target[j * patch.target.ld] = staged[along_k ? j * Square::kPitch + row : row * Square::kPitch + j];
  }
}
