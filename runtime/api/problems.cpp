// Problems between their C and C++ forms. The enums count alike, but for types, where 0 means "not given".

#include <fmt/core.h>

#include "runtime/api/internals.h"

namespace gemmsmith {
namespace {

constexpr bool is(auto ours, int32_t theirs) { return static_cast<int32_t>(ours) == theirs; }
constexpr bool is(Type ours, int32_t theirs) { return static_cast<int32_t>(ours) + GEMMSMITH_F16 == theirs; }

static_assert(is(Op::gemm, GEMMSMITH_OP_GEMM) && is(Op::symm, GEMMSMITH_OP_SYMM));
static_assert(is(Op::hemm, GEMMSMITH_OP_HEMM) && is(Op::trsm, GEMMSMITH_OP_TRSM));
static_assert(is(Op::syrk, GEMMSMITH_OP_SYRK) && is(Op::herk, GEMMSMITH_OP_HERK));
static_assert(is(Op::syr2k, GEMMSMITH_OP_SYR2K) && is(Op::her2k, GEMMSMITH_OP_HER2K));
static_assert(is(Op::trmm, GEMMSMITH_OP_TRMM));
static_assert(is(Type::f16, GEMMSMITH_F16) && is(Type::bf16, GEMMSMITH_BF16));
static_assert(is(Type::f32, GEMMSMITH_F32) && is(Type::f64, GEMMSMITH_F64));
static_assert(is(Type::c32, GEMMSMITH_C32) && is(Type::c64, GEMMSMITH_C64));
static_assert(is(Type::f8e4m3, GEMMSMITH_F8E4M3) && is(Type::f8e5m2, GEMMSMITH_F8E5M2));
static_assert(is(Type::f8e4m3fnuz, GEMMSMITH_F8E4M3FNUZ) && is(Type::f8e5m2fnuz, GEMMSMITH_F8E5M2FNUZ));
static_assert(is(Type::i8, GEMMSMITH_I8) && is(Type::i32, GEMMSMITH_I32));
static_assert(is(Compute::tf32, GEMMSMITH_COMPUTE_TF32) && is(Compute::f16, GEMMSMITH_COMPUTE_F16) &&
              is(Compute::fast, GEMMSMITH_COMPUTE_FAST));
static_assert(is(Scale::tensor, GEMMSMITH_SCALE_TENSOR) && is(Scale::vector, GEMMSMITH_SCALE_VECTOR));
static_assert(is(Scale::vector128, GEMMSMITH_SCALE_VECTOR128) &&
              is(Scale::block128, GEMMSMITH_SCALE_BLOCK128));
static_assert(is(Activation::relu, GEMMSMITH_ACTIVATION_RELU) &&
              is(Activation::gelu, GEMMSMITH_ACTIVATION_GELU));
static_assert(is(Activation::gelu_tanh, GEMMSMITH_ACTIVATION_GELU_TANH));
static_assert(is(Activation::silu, GEMMSMITH_ACTIVATION_SILU) &&
              is(Activation::swiglu, GEMMSMITH_ACTIVATION_SWIGLU));
static_assert(is(Trans::none, GEMMSMITH_TRANS_N) && is(Trans::transpose, GEMMSMITH_TRANS_T) &&
              is(Trans::conjugate, GEMMSMITH_TRANS_C));
static_assert(is(Side::left, GEMMSMITH_LEFT) && is(Side::right, GEMMSMITH_RIGHT));
static_assert(is(Uplo::upper, GEMMSMITH_UPPER) && is(Uplo::lower, GEMMSMITH_LOWER));
static_assert(is(Diag::non_unit, GEMMSMITH_NON_UNIT) && is(Diag::unit, GEMMSMITH_UNIT));
static_assert(is(BatchKind::strided, GEMMSMITH_BATCH_STRIDED) &&
              is(BatchKind::pointers, GEMMSMITH_BATCH_POINTERS));
static_assert(is(Math::ieee, GEMMSMITH_MATH_IEEE) && is(Math::split, GEMMSMITH_MATH_SPLIT) &&
              is(Math::emulate, GEMMSMITH_MATH_EMULATE));
static_assert(is(Match::none, GEMMSMITH_MATCH_NONE) && is(Match::predicted, GEMMSMITH_MATCH_PREDICTED) &&
              is(Match::exact, GEMMSMITH_MATCH_EXACT));

[[noreturn, gnu::cold]] void refuse(int32_t value, const char* field, int32_t first, int32_t last) {
  throw InputError(
      fmt::format("the problem's {} is {}, but must be from {} to {}", field, value, first, last));
}

template <class Enum>
Enum checked(int32_t value, const char* field) {
  const int32_t first = std::is_same_v<Enum, Type> ? GEMMSMITH_F16 : 0;
  const int32_t last = first + static_cast<int32_t>(kAll<Enum>.size()) - 1;
  if (value < first || value > last) refuse(value, field, first, last);
  return static_cast<Enum>(value - first);
}

void copy_sizes(auto& to, const auto& from) {
  to.m = from.m, to.n = from.n, to.k = from.k, to.batch = from.batch, to.groups = from.groups;
  to.lda = from.lda, to.ldb = from.ldb, to.ldc = from.ldc, to.ldd = from.ldd;
  to.stride_a = from.stride_a, to.stride_b = from.stride_b;
  to.stride_c = from.stride_c, to.stride_d = from.stride_d;
}

}  // namespace

gemmsmith_problem to_c(const Problem& problem) {
  gemmsmith_problem result{
      .size = sizeof result,
      .op = static_cast<int32_t>(problem.op),
      .type = static_cast<int32_t>(problem.type) + GEMMSMITH_F16,
      .out_type = static_cast<int32_t>(problem.out_type) + GEMMSMITH_F16,
      .trans_a = static_cast<int32_t>(problem.trans_a),
      .trans_b = static_cast<int32_t>(problem.trans_b),
      .side = static_cast<int32_t>(problem.side),
      .uplo = static_cast<int32_t>(problem.uplo),
      .diag = static_cast<int32_t>(problem.diag),
      .batch_kind = static_cast<int32_t>(problem.batch_kind),
      .bias = problem.bias ? 1 : 0,
      .beta_zero = problem.beta_zero ? 1 : 0,
      .type_b = problem.type_b ? static_cast<int32_t>(*problem.type_b) + GEMMSMITH_F16 : 0,
      .compute = static_cast<int32_t>(problem.compute),
      .scale_a = static_cast<int32_t>(problem.scale_a),
      .scale_b = static_cast<int32_t>(problem.scale_b),
      .activation = static_cast<int32_t>(problem.activation),
      .aux = problem.aux ? 1 : 0,
      .gram = problem.gram ? 1 : 0};
  copy_sizes(result, problem);
  return result;
}

Problem from_c(const gemmsmith_problem& problem) {
  if (problem.reserved != 0 || problem.padding != 0)
    throw InputError("the problem's reserved or padding field is not 0; start it with its _INIT macro");
  Problem result{
      .op = checked<Op>(problem.op, "op"),
      .type = checked<Type>(problem.type, "type"),
      .out_type = checked<Type>(problem.out_type == 0 ? problem.type : problem.out_type, "out_type"),
      .compute = checked<Compute>(problem.compute, "compute"),
      .scale_a = checked<Scale>(problem.scale_a, "scale_a"),
      .scale_b = checked<Scale>(problem.scale_b, "scale_b"),
      .batch_kind = checked<BatchKind>(problem.batch_kind, "batch_kind"),
      .bias = problem.bias != 0,
      .beta_zero = problem.beta_zero != 0 || problem.activation == GEMMSMITH_ACTIVATION_SWIGLU,
      .activation = checked<Activation>(problem.activation, "activation"),
      .aux = problem.aux != 0,
      .gram = problem.gram != 0};
  if (problem.type_b != 0) result.type_b = checked<Type>(problem.type_b, "type_b");
  const OpInfo& op = info_of(result.op);
  if (op.uses_trans_a()) result.trans_a = checked<Trans>(problem.trans_a, "trans_a");
  if (op.uses_trans_b()) result.trans_b = checked<Trans>(problem.trans_b, "trans_b");
  if (op.uses_side()) result.side = checked<Side>(problem.side, "side");
  if (op.uses_uplo()) result.uplo = checked<Uplo>(problem.uplo, "uplo");
  if (op.uses_diag()) result.diag = checked<Diag>(problem.diag, "diag");
  copy_sizes(result, problem);
  if (problem.ldd == 0) result.ldd = problem.ldc, result.stride_d = problem.stride_c;
  return result;
}

}  // namespace gemmsmith
