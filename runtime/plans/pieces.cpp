// An FP32 product from FP16 pieces. codegen/kernels/split.hip describes how they lie in the workspace.
#include "runtime/plans/plans.h"
#include "runtime/plans/prepass.h"
#include "runtime/plans/schedule.h"

namespace gemmsmith {
namespace {

constexpr int64_t kPieceRun = 64;  // Along K, this many high pieces alternate with as many low ones.

/// The guard reads the FP32 operands again while other blocks store, so it needs a copy of a B that is D.
void append_copy_of_b(Launch& product, const Solution& solution, Layout& layout) {
  Prepass copy(product, solution.kernels.at(Role::pack)->info);
  const bool is_second = product.b == Source::b;
  PrepassArgs copies{};
  (is_second ? copies.b : copies.a) = copy.pack(product, is_second, false, layout);
  copy.append(copies, layout);
}

void append_split(const Problem& problem, Launch& product, const KernelInfo& splitter, Layout& layout) {
  Prepass split(product, splitter);
  // A complex product runs as a real one with K and N doubled.
  const int64_t parts = parts_of(problem.type);
  const int64_t ld =
      (splitter.signature.compute == Compute::tf32 ? 1 : 2) * round_up(problem.k * parts, kPieceRun);
  const int64_t scales_per_line = ceil_div(problem.k, splitter.tile_k);
  const auto pieces_of = [&](const MatrixArg& operand, int64_t lines, int64_t copies) -> CopyArg {
    const int64_t members = distinct_members(operand, product.args), all_lines = lines * copies * members;
    return {.start = layout.reserve(all_lines * ld * size_of(Type::f16)),
            .scales = layout.reserve(all_lines * scales_per_line * size_of(Type::f32)),
            .ld = ld,
            .stride = members > 1 ? lines * copies * ld : 0,
            .blocks = split.cover(operand, lines)};
  };
  PrepassArgs pieces{pieces_of(product.args.a, problem.m, 1), {}};
  if (problem.op == Op::syrk && parts == 1) {  // B's lines are A's.
    pieces.b = pieces.a;
    pieces.b.blocks = 0;
  } else {
    pieces.b = pieces_of(product.args.b, problem.n, parts);
  }
  split.append(pieces, layout);
  product.plan_args.set(pieces);
}

void lay_out_pieces(const Problem& problem, const Solution& solution, Layout& layout) {
  const KernelInfo& kernel = solution.kernels.at(Role::gemm)->info;
  const KernelInfo& splitter = solution.kernels.at(Role::split)->info;
  const bool copies_b = info_of(problem.op).may_overwrite_b();
  if (!kernel.reads_pieces || kernel.tile_k != splitter.tile_k ||
      kernel.signature.compute != splitter.signature.compute) {
    layout.refusal = "the kernel does not read these pieces";
  } else if (copies_b && !solution.has(Role::pack)) {
    layout.refusal = "no kernel copies B";
  }
  if (layout.refusal != nullptr) return;
  each_product(problem, layout, [&](Launch product) {
    if (copies_b) append_copy_of_b(product, solution, layout);
    append_split(problem, product, splitter, layout);
    if (layout.refusal == nullptr) append_product(product, solution, layout);
  });
}

}  // namespace

Plan pieces_plan() {
  return {kPiecesPlan, is_product, {Role::gemm, Role::split}, lay_out_pieces, product_settings};
}

}  // namespace gemmsmith
