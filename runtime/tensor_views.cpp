#include "runtime/tensor_views.h"

#include "solutiondb/prepass_args.h"

namespace gemmsmith {
namespace {

constexpr int kElementBytes = 2;  // Only 16-bit values go through TMA.
constexpr uint64_t kAlignment = 16;

/// Members that share one matrix are described as one.
TensorView view_of(const MatrixArg& matrix, int64_t inner, int64_t outer, int64_t batch, const Box& box) {
  const uintptr_t base = reinterpret_cast<uintptr_t>(matrix.data) + matrix.offset * kElementBytes;
  const uint64_t ld = matrix.ld * kElementBytes, stride = matrix.stride * kElementBytes;
  if (box.inner == 0 || matrix.data == nullptr || (base | ld | stride) % kAlignment != 0) return {};
  return {reinterpret_cast<void*>(base),
          kElementBytes,
          {static_cast<uint64_t>(inner), static_cast<uint64_t>(outer),
           static_cast<uint64_t>(stride == 0 ? 1 : batch)},
          {ld, stride == 0 ? ld : stride},
          box};
}

}  // namespace

std::array<TensorView, 3> tensor_views(const KernelInfo& kernel, const Arguments& arguments) {
  const KernelArgs& args = arguments.common;
  if (kernel.reads_pieces) {
    const auto pieces = [&args](const CopyArg& copy, int64_t lines, int64_t members, const Box& box) {
      return view_of({args.workspace + copy.start, copy.ld, copy.stride}, copy.ld, lines, members, box);
    };
    const auto [a, b] = arguments.plan.as<PrepassArgs>();
    const int64_t folds = args.folded ? args.batch : 1;
    return {pieces(a, args.m * folds, args.batch / folds, kernel.box_a),
            pieces(b, args.n * parts_of(kernel.signature.type), args.batch, kernel.box_b), TensorView{}};
  }
  const auto operand = [&args](const MatrixArg& matrix, int64_t rows, int64_t columns, const Box& box) {
    return matrix.transposed ? view_of(matrix, columns, rows, args.batch, box)
                             : view_of(matrix, rows, columns, args.batch, box);
  };
  return {operand(args.a, args.m, args.k, kernel.box_a), operand(args.b, args.k, args.n, kernel.box_b),
          operand(args.d, args.m, args.n, kernel.box_d)};
}

}  // namespace gemmsmith
