#include "runtime/tensor_views.h"

#include <algorithm>

#include "solutiondb/prepass_args.h"

namespace gemmsmith {
namespace {

constexpr uint64_t kAlignment = 16;

/// Members that share one matrix are described as one. The members of a pointer array can lie anywhere, so
/// their map starts at the array, and its last two dimensions reach every aligned address modulo 2^64.
TensorView view_of(const KernelInfo& kernel, Type type, const MatrixArg& matrix, int64_t rows,
                   int64_t columns, int64_t batch, const Box& box) {
  constexpr uint64_t kSteps = kMemberLeap / kMemberStep, kLeaps = UINT64_MAX / kMemberLeap + 1;
  const auto data = reinterpret_cast<uintptr_t>(matrix.data);
  const uintptr_t base = (matrix.indirect ? data & -kMemberStep : data) + matrix.offset * size_of(type);
  const uint64_t ld = matrix.ld * size_of(type), stride = matrix.stride * size_of(type);
  if (box.inner == 0 || box.outer == 0 || data == 0 || (base | ld | stride) % kAlignment != 0) return {};
  if (matrix.transposed) std::swap(rows, columns);
  const uint64_t members = matrix.indirect ? kSteps : stride == 0 ? 1 : batch;
  const uint64_t member_bytes = matrix.indirect ? kMemberStep : stride == 0 ? ld : stride;
  return {
      reinterpret_cast<void*>(base),
      size_of(type),
      kernel.abi == 1 ? 3 : 4,
      {static_cast<uint64_t>(rows), static_cast<uint64_t>(columns), members, matrix.indirect ? kLeaps : 1},
      {ld, member_bytes, kMemberLeap},
      box};
}

/// The same operand, with a box for the lines that remain after whole boxes.
TensorView edge_of(TensorView view) {
  if (view.base == nullptr || view.rank == 3) return {};
  view.box.outer = static_cast<int>(view.extents[1] % view.box.outer);
  return view.box.outer == 0 ? TensorView{} : view;
}

}  // namespace

std::array<TensorView, 6> tensor_views(const KernelInfo& kernel, const Arguments& arguments) {
  const KernelArgs& args = arguments.common;
  if (kernel.reads_pieces) {
    const auto pieces = [&](const CopyArg& copy, int64_t lines, int64_t members, const Box& box) {
      return view_of(kernel, Type::f16, {args.workspace + copy.start, copy.ld, copy.stride}, copy.ld, lines,
                     members, box);
    };
    const auto [a, b] = arguments.plan.as<PrepassArgs>();
    const int64_t folds = args.folded ? args.batch : 1;
    return {pieces(a, args.m * folds, args.batch / folds, kernel.box_a),
            pieces(b, args.n * parts_of(kernel.signature.type), args.batch, kernel.box_b)};
  }
  const Type in = kernel.role == Role::modular ? Type::i8 : kernel.signature.type;
  const TensorView a =
      view_of(kernel, in, args.a, args.m, args.k, std::max<int64_t>(args.batch, args.groups), kernel.box_a);
  const TensorView b = view_of(kernel, in, args.b, args.k, args.n, args.batch, kernel.box_b);
  const Type out = kernel.signature.out_type;
  const int64_t rows_per_output = kernel.signature.activation == Activation::swiglu ? 2 : 1;
  // Kernels store the second output by TMA only where they read no C, so the two share a map.
  MatrixArg c_or_aux = args.c;
  if (args.beta_is_zero) {
    c_or_aux = {kernel.signature.aux ? args.aux : nullptr, args.d.ld * rows_per_output,
                args.d.stride * rows_per_output};
  }
  return {a,
          b,
          view_of(kernel, out, args.d, args.m / rows_per_output, args.n, args.batch, kernel.box_d),
          view_of(kernel, out, c_or_aux, args.m, args.n, args.batch, kernel.box_d),
          args.a.transposed ? edge_of(a) : TensorView{},
          args.b.transposed ? TensorView{} : edge_of(b)};
}

}  // namespace gemmsmith
