#include "runtime/plans/product.h"

#include <algorithm>

#include "runtime/plans/plans.h"
#include "runtime/plans/schedule.h"
#include "runtime/tensor_views.h"

namespace gemmsmith {
namespace {

/// Kernels number blocks and partial sums in 32 bits.
constexpr int64_t kMostIndices = INT32_MAX;
constexpr int kMostClusterBlocks = 8;
/// A persistent kernel whose slices add up in a cluster needs a block for each tile, all in one launch.
constexpr int64_t kMostSlicedBlocks = 1 << 21;

const char* why_unreadable(const KernelArgs& args, const Solution& solution) {
  const KernelInfo& kernel = solution.kernels.at(Role::gemm)->info;
  if (std::max<int64_t>({args.m, args.n, args.k, args.batch, args.groups}) > kernel.max_extent)
    return "a size is too large";
  if (std::max({args.a.ld, args.b.ld, args.c.ld, args.d.ld}) > kernel.max_ld) {
    return "a leading dimension is too large";
  }
  if (takes_tensor_maps(kernel) &&
      std::max({args.a.stride, args.b.stride, args.c.stride, args.d.stride}) > kernel.max_ld) {
    return "a stride is too large for TMA";
  }
  if ((args.a.indirect || args.b.indirect || args.d.indirect) && !kernel.pointer_arrays) {
    return "the kernel takes no pointer arrays";
  }
  if (takes_tensor_maps(kernel) && args.k == 0) return "TMA cannot describe an empty operand";
  if (kernel.reads_pieces)
    return solution.plan == kPiecesPlan ? nullptr : "the kernel needs its operands split";
  if (kernel.signature.trans_a != (args.a.transposed != 0) ||
      kernel.signature.trans_b != (args.b.transposed != 0)) {
    return "the kernel is for other transposes";
  }
  if ((args.a.structure != kGeneral || args.b.structure != kGeneral) && !kernel.mirrors) {
    return "the kernel reads no symmetric or triangular operands";
  }
  const Type type = kernel.signature.type;
  if (!is_aligned(args.a, type, kernel.align_a) || !is_aligned(args.b, type, kernel.align_b)) {
    return "A or B is not aligned for the kernel";
  }
  const bool boxes_along_m = takes_tensor_maps(kernel) && !kernel.signature.trans_a;
  if (boxes_along_m && kernel.signature.activation == Activation::swiglu &&
      args.m / 2 * size_of(type) % kernel.align_a != 0)
    return "the second half of A is not aligned for TMA";
  return nullptr;
}

bool can_write(const KernelArgs& args, const KernelInfo& kernel) {
  const Type type = kernel.signature.out_type;
  return is_aligned(args.c, type, kernel.align_d) && is_aligned(args.d, type, kernel.align_d);
}

void demand_alignment(const Launch& launch, const KernelInfo& kernel, Layout& layout) {
  demand_alignment(launch.a, kernel.align_a, layout);
  demand_alignment(launch.b, kernel.align_b, layout);
  // A kernel can test the alignment of C and D before it stores by TMA, but not that of an array's members.
  const int align_d = launch.args.d.indirect && kernel.box_d.inner != 0 ? 16 : kernel.align_d;
  demand_alignment(launch.c, align_d, layout);
  demand_alignment(launch.d, align_d, layout);
}

double output_bytes(const Launch& launch, Type type) {
  const KernelArgs& args = launch.args;
  const double share = args.d.structure == kGeneral ? 1 : 0.5;
  return share * static_cast<double>(args.m) * static_cast<double>(args.n * args.batch) * size_of(type);
}

double input_bytes(const KernelArgs& args, const KernelInfo& kernel) {
  // A group with no columns is never read.
  const int64_t of_a = std::min<int64_t>(distinct_members(args.a, args), args.batch * args.n);
  return static_cast<double>(args.m * of_a + args.n * distinct_members(args.b, args)) *
         static_cast<double>(args.k) * loaded_bytes(kernel);
}

const char* why_unsplittable(const KernelArgs& args, const Solution& solution) {
  const KernelInfo& kernel = solution.kernels.at(Role::gemm)->info;
  if (cuts_k(args.region)) return "tiles that differ in length take no slices of K";
  if (args.splits != solution.settings.splits) return "K is too short for so many slices";
  if (!solution.has(Role::reduce)) {
    const bool fits = args.splits <= kernel.max_cluster_splits &&
                      args.splits * kernel.cluster_m * kernel.cluster_n <= kMostClusterBlocks;
    return fits ? nullptr : "the slices of K do not fit a cluster";
  }
  const KernelInfo& reduce = solution.kernels.at(Role::reduce)->info;
  if (!kernel.writes_partials) return "the kernel leaves no partial sums";
  if (args.groups != 0) return "the reduce kernel knows no groups";
  if (args.m * args.n > kMostIndices / args.batch) return "too many partial sums";
  if (!can_write(args, reduce) || args.m * size_of(reduce.signature.out_type) % reduce.align_d != 0) {
    return "C or D is not aligned for the kernel";
  }
  return nullptr;
}

void append_reduction(Launch launch, const KernelInfo& reduce, Layout& layout) {
  launch.role = Role::reduce;
  launch.cluster = 1;
  launch.k_steps = launch.args.splits;
  launch.bytes = output_bytes(launch, reduce.signature.out_type);
  demand_alignment(launch, reduce, layout);
  append_launch(launch, ceil_div(launch.args.m * launch.args.n * launch.args.batch, reduce.tile_m), layout);
}

/// The second factor is the transpose of op(B), or of op(A) itself.
void make_rank_update(const Problem& problem, Launch& launch) {
  const OpInfo& op = info_of(problem.op);
  KernelArgs& args = launch.args;
  if (!op.has_b) {
    launch.b = Source::a;
    args.b = args.a;
  }
  args.b.transposed = problem.trans_a == Trans::none;
  args.b.conjugated = problem.trans_a == Trans::none && op.is_hermitian();
  args.c.structure = args.d.structure = structure_of(problem, op.c);
  args.region = problem.uplo == Uplo::lower ? kLowerTiles : kUpperTiles;
  if (op.has_real_alpha()) args.alpha_form = kRealAlpha;
}

void make_triangular(const Problem& problem, Launch& launch) {
  const bool lower = (problem.uplo == Uplo::lower) == (problem.trans_a == Trans::none);
  if (problem.side == Side::left) {
    launch.args.region = lower ? kUpToRow : kFromRow;
  } else {
    launch.args.region = lower ? kFromColumn : kUpToColumn;
  }
  launch.c = Source::d;
  launch.beta = ScalarSource::constant;
}

}  // namespace

int structure_of(const Problem& problem, Form form) {
  return (problem.uplo == Uplo::upper ? kUpper : kLower) | (form == Form::hermitian ? kHermitian : 0) |
         (problem.diag == Diag::unit ? kUnitDiagonal : 0);
}

MatrixArg matrix_arg(const Problem& problem, Operand operand) {
  const Storage storage = storage_of(problem, operand);
  return {.ld = storage.ld, .stride = storage.stride, .indirect = problem.batch_kind == BatchKind::pointers};
}

Launch whole_product(const Problem& problem) {
  Launch launch;
  KernelArgs& args = launch.args;
  args.a = matrix_arg(problem, Operand::a);
  args.b = matrix_arg(problem, Operand::b);
  args.c = matrix_arg(problem, Operand::c);
  args.d = matrix_arg(problem, Operand::d);
  args.m = problem.m;
  args.n = problem.n;
  args.k = problem.k;
  args.batch = problem.batch;
  args.groups = static_cast<int>(problem.groups);
  if (problem.activation == Activation::swiglu) launch.beta = ScalarSource::constant;
  for (auto [matrix, trans] : {std::pair{&args.a, problem.trans_a}, {&args.b, problem.trans_b}}) {
    matrix->transposed = trans != Trans::none;
    matrix->conjugated = trans == Trans::conjugate;
  }
  const OpInfo& op = info_of(problem.op);
  if (op.c != Form::general) make_rank_update(problem, launch);
  if (op.a == Form::general) return launch;

  args.a.structure = structure_of(problem, op.a);
  if (op.a == Form::triangular) make_triangular(problem, launch);
  if (problem.side == Side::right) {
    std::swap(args.a, args.b);
    std::swap(launch.a, launch.b);
  }
  return launch;
}

Launch exchanged(Launch first) {
  KernelArgs& args = first.args;
  std::swap(first.a, first.b);
  std::swap(args.a.ld, args.b.ld);
  std::swap(args.a.stride, args.b.stride);
  if ((args.d.structure & kHermitian) != 0) args.alpha_form = kConjugateAlpha;
  return adding_to_d(first);
}

Launch adding_to_d(Launch product) {
  product.c = Source::d;
  product.args.c = product.args.d;
  product.beta = ScalarSource::constant;
  product.args.beta.real = 1;
  product.adds_bias = false;
  return product;
}

bool is_aligned(const MatrixArg& matrix, Type type, int bytes) {
  return (matrix.ld | matrix.stride | matrix.offset) * size_of(type) % bytes == 0;
}

void demand_alignment(Source source, int bytes, Layout& layout) {
  if (source == Source::workspace) return;
  int& alignment = layout.alignment.at(static_cast<size_t>(source));
  alignment = std::max(alignment, bytes);
}

int64_t distinct_members(const MatrixArg& matrix, const KernelArgs& args) {
  return matrix.stride == 0 && !matrix.indirect ? 1 : std::max<int64_t>(args.batch, args.groups);
}

int loaded_bytes(const KernelInfo& kernel) {
  if (kernel.role == Role::modular) return size_of(Type::i8);
  const bool one_piece = kernel.reads_pieces && kernel.signature.compute == Compute::tf32;
  return size_of(one_piece ? Type::f16 : kernel.signature.type);
}

void append_launch(Launch launch, int64_t blocks, Layout& layout) {
  if (blocks > kMostIndices) layout.refusal = "too many blocks";
  launch.args.blocks = static_cast<unsigned>(blocks);
  layout.launches.push_back(launch);
}

void append_product(Launch product, const Solution& solution, Layout& layout) {
  const KernelInfo& kernel = solution.kernels.at(Role::gemm)->info;
  KernelArgs& args = product.args;
  const int64_t blocks = schedule_tiles(args, kernel, solution.settings);
  product.role = Role::gemm;
  product.k_steps = mean_k_steps(args, kernel);
  const bool reduces = args.splits > 1 && solution.has(Role::reduce);

  const char* refusal = why_unreadable(args, solution);
  if (refusal == nullptr && !can_write(args, kernel)) refusal = "C or D is not aligned for the kernel";
  if (refusal == nullptr && solution.settings.splits > 1) refusal = why_unsplittable(args, solution);
  if (refusal != nullptr) {
    layout.refusal = refusal;
    return;
  }

  product.cluster = kernel.cluster_m * kernel.cluster_n * (reduces ? 1 : args.splits);

  const double partial_bytes = output_bytes(product, accumulator_of(kernel.signature.type)) * args.splits;
  product.bytes = input_bytes(args, kernel) +
                  (reduces ? partial_bytes : output_bytes(product, kernel.signature.out_type));
  if (reduces) {
    const int64_t sums = args.m * args.n * args.batch * args.splits;
    product.partials = layout.reserve(sums * size_of(accumulator_of(kernel.signature.type)));
  }
  demand_alignment(product, kernel, layout);
  if (kernel.persistent && args.splits > 1 && !reduces && blocks > kMostSlicedBlocks) {
    layout.refusal = "too many tiles to slice K within clusters";
  }
  append_launch(product, blocks, layout);
  if (reduces) append_reduction(product, solution.kernels.at(Role::reduce)->info, layout);
}

}  // namespace gemmsmith
