#include "dropin/lt_product.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

namespace gemmsmith::preload {
namespace {

/// Restates the call with column-major matrices. A row-major one is its own transpose in column-major order,
/// and a row-major D = A B is computed as D' = B' A'.
void make_column_major(LtDescriptors& descriptors, Intercepted& out) {
  LtOperation& operation = descriptors.operation;
  auto& [a, b, c, d] = descriptors.matrices;
  const bool by_rows = d.order == kLtRowMajor;
  if (c.order != d.order) out.refuse("C and D are stored in different orders");
  if (by_rows && (operation.epilogue & kBiasEpilogue) != 0) out.refuse("it has a bias and a row-major D");
  if (by_rows && (operation.epilogue & kAuxEpilogue) != 0)
    out.refuse("it has a second output and a row-major D");
  const Codes<Trans>& codes = out.vendor.options.trans;
  for (const auto& [matrix, trans] : {std::tie(a, operation.trans_a), std::tie(b, operation.trans_b)}) {
    if ((matrix.order == kLtRowMajor) == by_rows || !codes.decode(trans)) continue;
    if (trans == codes(Trans::conjugate) &&
        is_complex(out.vendor.types.decode(matrix.type).value_or(Type::f32)))
      out.refuse("it conjugates a matrix that is stored in another order than D");
    trans = codes(trans == codes(Trans::none) ? Trans::transpose : Trans::none);
  }
  for (LtMatrix* matrix : {&a, &b, &c, &d}) {
    if (matrix->order == kLtRowMajor) {
      std::swap(matrix->rows, matrix->columns);
    } else if (matrix->order != kLtColumnMajor) {
      out.refuse("a matrix is neither column-major nor row-major");
    }
  }
  if (!by_rows) return;
  std::swap(a, b);
  std::swap(operation.trans_a, operation.trans_b);
  std::swap(operation.scale_a, operation.scale_b);
  std::swap(out.call.a, out.call.b);
}

void read_matrices(const LtDescriptors& descriptors, Intercepted& out) {
  const LtOperation& operation = descriptors.operation;
  const auto& [a, b, c, d] = descriptors.matrices;
  Problem& p = out.problem;  // Filled in place, as every forwarded call would pay for a copy.
  p.trans_a = out.decode(out.vendor.options.trans, operation.trans_a, "the transpose of A");
  p.trans_b = out.decode(out.vendor.options.trans, operation.trans_b, "the transpose of B");
  p.batch_kind = out.decode(kCublasLtBatchModes, d.batch_mode, "the batch mode");
  p.m = d.rows, p.n = d.columns, p.k = p.trans_a == Trans::none ? a.columns : a.rows, p.batch = d.batch;
  p.lda = a.ld, p.ldb = b.ld, p.ldc = c.ld, p.ldd = d.ld;
  p.stride_a = a.stride, p.stride_b = b.stride, p.stride_c = c.stride, p.stride_d = d.stride;
  out.set_types({a.type, b.type, c.type, d.type}, operation.compute_type);
  for (const Operand operand : {Operand::a, Operand::b, Operand::c, Operand::d}) {
    const LtMatrix& matrix = descriptors.matrices.at(static_cast<size_t>(operand));
    const Storage expected = storage_of(p, operand);
    if (matrix.rows != expected.rows || matrix.columns != expected.columns || matrix.batch != d.batch ||
        matrix.batch_mode != d.batch_mode) {
      out.refuse("the matrices' sizes or batches disagree");
    }
  }
}

Scale scale_of(const LtOperation::Scales& scales, int64_t lines, Intercepted& out) {
  if (scales.pointer == nullptr && scales.mode == kLtScaleModes(Scale::tensor)) return Scale::none;
  const Scale scale = out.decode(kLtScaleModes, scales.mode, "a scale's mode");
  const Problem& problem = out.problem;
  if (problem.batch_kind == BatchKind::pointers) out.refuse("it has scales and pointer arrays");
  // The members of our batches share their scales.
  if (scale != Scale::tensor && problem.batch > 1)
    out.refuse("it is a batch with more than a scale for each operand");
  // cuBLASLt describes their layout only for these sizes, and hipBLASLt not at all. The 128 values lie along
  // a matrix's contiguous dimension, which is K only in TN.
  const bool k_major = problem.trans_a != Trans::none && problem.trans_b == Trans::none;
  if (changes_along_k(scale) && (out.vendor.platform != Platform::cuda || lines % 4 != 0 || !k_major))
    out.refuse("its scales for each 128 of K have a layout that we do not know");
  return scale;
}

void read_scales(const LtOperation& operation, Intercepted& out) {
  Problem& problem = out.problem;
  if (std::ranges::any_of(operation.output_scales, std::identity()))
    out.refuse("it scales C or an output, or asks for an amax");
  problem.scale_a = scale_of(operation.scale_a, problem.m, out);
  problem.scale_b = scale_of(operation.scale_b, problem.n, out);
  out.call.scale_a = operation.scale_a.pointer;
  out.call.scale_b = operation.scale_b.pointer;
  // XLA sets it on products of every type.
  if (operation.fast_accumulation != 0 && is_fp8(problem.type)) problem.compute = Compute::fast;
}

void read_bias(const LtOperation& operation, Intercepted& out) {
  const Problem& problem = out.problem;
  const Type unless_given =
      is_fp8(problem.type) && problem.out_type == Type::f32 ? Type::bf16 : problem.out_type;
  const int type = operation.bias_type != kNoCode ? operation.bias_type : out.vendor.types(unless_given);
  if (type != out.vendor.types(problem.out_type)) out.refuse("the bias has another type than D");
  if (problem.batch_kind == BatchKind::pointers) out.refuse("it has a bias and pointer arrays");
  out.call.bias = operation.bias;
}

void read_aux(const LtOperation::Aux& aux, Intercepted& out) {
  const Problem& problem = out.problem;
  if (aux.ld != problem.ldd || (problem.batch > 1 && aux.stride != problem.stride_d) ||
      problem.batch_kind == BatchKind::pointers ||
      (aux.type != kNoCode && aux.type != out.vendor.types(problem.out_type))) {
    out.refuse("its second output has another type or layout than D");
  }
  out.call.aux = aux.pointer;
}

void read_epilogue(const LtDialect& vendor, const LtOperation& operation, Intercepted& out) {
  if (operation.epilogue == kNoEpilogue) return;
  const std::optional<LtEpilogue> epilogue = vendor.decode_epilogue(operation.epilogue);
  if (!epilogue) return out.refuse("its epilogue is {}, which we do not support", operation.epilogue);
  out.problem.activation = epilogue->activation;
  out.problem.bias = epilogue->bias;
  out.problem.aux = epilogue->aux;
  if (epilogue->bias) read_bias(operation, out);
  if (epilogue->aux) read_aux(operation.aux, out);
}

}  // namespace

void read_lt_product(const LtDialect& vendor, LtDescriptors& descriptors, const void* alpha, const void* beta,
                     Intercepted& out) {
  make_column_major(descriptors, out);
  read_matrices(descriptors, out);
  const LtOperation& operation = descriptors.operation;
  read_scales(operation, out);
  read_epilogue(vendor, operation, out);
  const bool on_device = operation.pointer_mode != kHostPointerMode;
  if (on_device && operation.pointer_mode != vendor.device_pointer_mode)
    out.refuse("its pointer mode is {}, which we do not support", operation.pointer_mode);
  if (operation.scale_type != vendor.types(sum_type_of(out.problem)))
    out.refuse("alpha has another type than the sums");
  out.set_scalars(alpha, beta, on_device);
}

}  // namespace gemmsmith::preload
