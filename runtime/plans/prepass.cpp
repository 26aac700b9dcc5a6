// The plans that rewrite their operands into the workspace before the product.
#include "runtime/plans/plans.h"
#include "runtime/plans/product.h"

namespace gemmsmith {
namespace {

constexpr int64_t kLineAlignment = 128;  // Bytes: a cache line.
constexpr int64_t kPieceRun = 64;        // Along K, this many high pieces alternate with as many low ones.

/// A pre-pass over one or both operands, one block for each patch.
class Prepass {
 public:
  Prepass(const Step& product, const KernelInfo& kernel, Layout& layout)
      : step_(product), kernel_(kernel), layout_(layout) {
    step_.role = kernel.role;
  }

  /// Covers an operand of `lines` along K. Returns how many distinct members it has.
  int64_t cover(const MatrixArg& source, int64_t lines) {
    const KernelArgs& args = step_.args;
    const int64_t members = distinct_members(source, args.batch);
    blocks_ += ceil_div(lines, kernel_.tile_m) * ceil_div(args.k, kernel_.tile_k) * members;
    step_.bytes += 2.0 * static_cast<double>(lines * members) * static_cast<double>(args.k) *
                   size_of(kernel_.signature.type);
    return members;
  }

  Step& step() { return step_; }

  void append() {
    if (blocks_ == 0) layout_.refusal = "there is nothing to copy";
    append_step(step_, blocks_, layout_);
  }

 private:
  Step step_;
  const KernelInfo& kernel_;
  Layout& layout_;
  int64_t blocks_ = 0;
};

}  // namespace

void lay_out_packed(const Problem& problem, const Solution& solution, Layout& layout) {
  const KernelInfo& kernel = solution.kernels.at(Role::gemm)->info;
  Step product = whole_product(problem);
  Prepass pack(product, solution.kernels.at(Role::pack)->info, layout);
  const int size = size_of(problem.type);

  const auto pack_unless_readable = [&](bool of_b, bool transposed, int alignment) {
    MatrixArg& operand = of_b ? product.args.b : product.args.a;
    if ((operand.transposed != 0) == transposed && operand.structure == kGeneral &&
        is_aligned(operand, problem.type, alignment)) {
      return;
    }
    const int64_t lines = of_b ? problem.n : problem.m;
    const int64_t members = pack.cover(operand, lines);
    const bool along_k = transposed != of_b;
    const int64_t ld = round_up(along_k ? problem.k : lines, kLineAlignment / size);
    const int64_t elements = ld * (along_k ? lines : problem.k);
    const size_t offset = layout.reserve(elements * members * size);

    operand = {.ld = ld, .stride = members > 1 ? elements : 0, .transposed = transposed};
    (of_b ? pack.step().args.packed_b : pack.step().args.packed_a) = operand;
    (of_b ? pack.step().packed_b : pack.step().packed_a) = offset;
    operand.offset = static_cast<int64_t>(offset) / size;
    (of_b ? product.b : product.a) = Source::workspace;
  };
  pack_unless_readable(false, kernel.signature.trans_a, kernel.align_a);
  pack_unless_readable(true, kernel.signature.trans_b, kernel.align_b);
  pack.append();
  if (layout.refusal == nullptr) append_product(product, solution, layout);
}

void lay_out_pieces(const Problem& problem, const Solution& solution, Layout& layout) {
  const KernelInfo& kernel = solution.kernels.at(Role::gemm)->info;
  const KernelInfo& splitter = solution.kernels.at(Role::split)->info;
  if (!kernel.reads_pieces || kernel.tile_k != splitter.tile_k) {
    layout.refusal = "the kernel does not read these pieces";
    return;
  }
  Step product = whole_product(problem);
  Prepass split(product, splitter, layout);

  // A complex product runs as a real one with K and N doubled.
  const int64_t parts = is_complex(problem.type) ? 2 : 1;
  const int64_t ld = 2 * round_up(problem.k * parts, kPieceRun);
  const int64_t scales_per_line = ceil_div(problem.k, kernel.tile_k);
  for (Step* step : {&split.step(), &product}) step->args.packed_a.ld = step->args.packed_b.ld = ld;

  const auto reserve = [&](int64_t lines, int64_t members, MatrixArg KernelArgs::*matrix,
                           std::optional<size_t> Step::*pieces, std::optional<size_t> Step::*scales) {
    product.*pieces = split.step().*pieces = layout.reserve(lines * members * ld * size_of(Type::f16));
    product.*scales = split.step().*scales =
                          layout.reserve(lines * members * scales_per_line * sizeof(float));
    (product.args.*matrix).stride = (split.step().args.*matrix).stride = members > 1 ? lines * ld : 0;
  };
  reserve(problem.m, split.cover(product.args.a, problem.m), &KernelArgs::packed_a, &Step::packed_a,
          &Step::scales_a);
  reserve(problem.n * parts, split.cover(product.args.b, problem.n), &KernelArgs::packed_b, &Step::packed_b,
          &Step::scales_b);
  split.append();
  if (layout.refusal == nullptr) append_product(product, solution, layout);
}

}  // namespace gemmsmith
