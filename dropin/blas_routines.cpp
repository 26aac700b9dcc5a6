// The entry points of cuBLAS and rocBLAS.

#include <optional>

#include "dropin/entry_point.h"
#include "dropin/server.h"

namespace gemmsmith::preload {
namespace {

/// The arguments of any form, by the names in signatures.h. Those that a form lacks keep these values.
struct GivenArguments {
  void* handle;
  Op op;
  Type type;
  int trans_a = kNoCode, trans_b = kNoCode, side = kNoCode, uplo = kNoCode, diag = kNoCode;
  int64_t m = 0, n = 0, k = 0, lda = 0, ldb = 0, ldc = 0, ldd = 0;
  std::optional<int64_t> batch, stride_a;  ///< A batch without strides is one of pointer arrays.
  int64_t stride_b = 0, stride_c = 0, stride_d = 0;
  const void *alpha = nullptr, *beta = nullptr, *a = nullptr, *b = nullptr;
  void* c = nullptr;
  std::optional<void*> d;
  std::optional<int> a_type, b_type, c_type, d_type, compute_type, algorithm;
  int solution = 0;
  uint32_t flags = 0;
};

Problem problem_of_type(Type type) {
  return {.type = type, .out_type = type, .compute = type == Type::f16 ? Compute::f16 : Compute::standard};
}

void read_types(const HandleDialect& vendor, const GivenArguments& given, Intercepted& out) {
  // SgemmEx and CgemmEx name the type of their sums. Before cuBLAS 11, so did a compute type.
  std::optional<Type> sums = given.type;
  if (given.compute_type)
    sums = vendor.compute_types ? vendor.types.decode(*given.compute_type) : std::nullopt;
  if (sums && is_narrow(*sums) && sums != Type::f16) sums.reset();
  out.set_types({*given.a_type, *given.b_type, *given.c_type, given.d_type.value_or(*given.c_type)},
                sums ? vendor.compute_type(problem_of_type(*sums)) : *given.compute_type);
  if (!given.compute_type && sum_type_of(out.problem) != given.type) out.refuse("its types do not suit it");
  if (is_fp8(out.problem.type)) out.refuse("only the Lt libraries take FP8");
}

void read_problem(const HandleDialect& vendor, const GivenArguments& given, Intercepted& out) {
  const bool has_d = given.d.has_value();
  const OpInfo& op = info_of(given.op);
  Problem& problem =
      out.problem = {.op = given.op,
                     .type = given.type,
                     .out_type = given.type,
                     .compute = problem_of_type(given.type).compute,
                     .batch_kind = given.batch && !given.stride_a ? BatchKind::pointers : BatchKind::strided,
                     .m = op.c == Form::general ? given.m : given.n,
                     .n = given.n,
                     .k = given.k,
                     .batch = given.batch.value_or(1),
                     .lda = given.lda,
                     .ldb = given.ldb,
                     .ldc = given.ldc,
                     .ldd = has_d ? given.ldd : given.ldc,
                     .stride_a = given.stride_a.value_or(0),
                     .stride_b = given.stride_b,
                     .stride_c = given.stride_c,
                     .stride_d = has_d ? given.stride_d : given.stride_c};
  const OptionCodes& codes = vendor.options;
  if (op.uses_trans_a()) problem.trans_a = out.decode(codes.trans, given.trans_a, "the transpose of A");
  if (op.uses_trans_b()) problem.trans_b = out.decode(codes.trans, given.trans_b, "the transpose of B");
  if (op.uses_side()) problem.side = out.decode(codes.side, given.side, "the side");
  if (op.uses_uplo()) problem.uplo = out.decode(codes.uplo, given.uplo, "the triangle");
  if (op.uses_diag()) problem.diag = out.decode(codes.diag, given.diag, "the diagonal");
  if (given.a_type) read_types(vendor, given, out);
  out.call = {.a = given.a, .b = given.b, .c = given.c, .d = given.d.value_or(given.c)};
}

void check_algorithm(const HandleDialect& vendor, const GivenArguments& given, Intercepted& out) {
  if (!given.algorithm) return;
  const bool tensor_default = vendor.platform == Platform::cuda && given.algorithm == kCublasTensorAlgorithm;
  out.tensor_algorithm = tensor_default && real_of(out.problem.type) == Type::f32;
  if ((given.algorithm != vendor.default_algorithm && !tensor_default) || given.solution != 0 ||
      given.flags != 0) {
    out.refuse("it names an algorithm or sets flags");
  }
}

/// Programs leave a handle in one mode whatever the type, so it matters which types a mode concerns.
bool affects(int math_mode, Type type) {
  if (math_mode == kDefaultMath) return false;
  if (math_mode == kCublasPedanticMath || real_of(type) == Type::f32) return true;
  return !is_narrow(type) && math_mode > kCublas.tf32_math;  // The later modes emulate FP32 or FP64.
}

/// `routine` is the vendor's own, and tells which library the handle belongs to.
void read_handle(const HandleDialect& vendor, const GivenArguments& given, const void* routine,
                 Intercepted& out) {
  const auto get = [&]<class T>(const char* name, T& value) {
    auto* getter = find_function<int(void*, T*)>(name, routine);
    return getter != nullptr && getter(given.handle, &value) == 0;
  };
  int pointer_mode = 0, math_mode = kDefaultMath;
  if (given.handle == nullptr || !get(vendor.get_stream, out.call.stream) ||
      !get(vendor.get_pointer_mode, pointer_mode)) {
    out.refuse("its handle cannot be read");
    return;
  }
  get(vendor.get_math_mode, math_mode);  // Older releases have none.
  math_mode %= kCublasNoReducedPrecisionSums;
  if (math_mode == vendor.tf32_math) {
    if (real_of(out.problem.type) == Type::f32) out.problem.compute = Compute::tf32;
  } else if (affects(math_mode, out.problem.type)) {
    out.refuse("the handle's math mode, {}, asks for arithmetic that we are not timed against", math_mode);
  }
  out.handle = given.handle;
  if (vendor.is_size_query != nullptr) {
    auto* is_size_query = find_function<bool(void*)>(vendor.is_size_query, routine);
    if (is_size_query != nullptr && is_size_query(given.handle))
      out.refuse("it only asks for a workspace size");
  }
  if (pointer_mode != kHostPointerMode && pointer_mode != kDevicePointerMode)
    out.refuse("its pointer mode is unknown");
  out.set_scalars(given.alpha, given.beta, pointer_mode == kDevicePointerMode);
}

template <class... Parameters>
[[gnu::noinline]] int intercept(const HandleDialect& vendor, const char* name, void* own,
                                const GivenArguments& given, Parameters... arguments) {
  if (own == nullptr) return report_missing(vendor, name);
  const auto read = [&](Intercepted& out) {
    if (given.op == Op::trmm && vendor.platform == Platform::hip &&
        find_symbol(kRocblasOldTrmmMark, own) != nullptr)
      return out.refuse("before ROCm 6, rocBLAS's TRMM takes other arguments");
    read_problem(vendor, given, out);
    check_algorithm(vendor, given, out);
    read_handle(vendor, given, own, out);
  };
  return serve_or_forward(vendor, name, read,
                          [&] { return reinterpret_cast<int (*)(Parameters...)>(own)(arguments...); });
}

}  // namespace

#define GEMMSMITH_GIVE(type, name) given.name = name;
#define GEMMSMITH_DEFINE(vendor, name, form, op, type)                      \
  GEMMSMITH_ENTRY_POINT(name, form) {                                       \
    GivenArguments given{handle, Op::op, Type::type};                       \
    GEMMSMITH_##form(GEMMSMITH_GIVE);                                       \
    return intercept(vendor, #name, own, given, GEMMSMITH_ARGUMENTS(form)); \
  }
GEMMSMITH_DEFINE_BOTH_WIDTHS(GEMMSMITH_BLAS_ROUTINES)

void* bind_blas_routine(std::string_view wanted, void* own) {
  GEMMSMITH_BLAS_ROUTINES(GEMMSMITH_BIND_BOTH_WIDTHS)
  return nullptr;
}

}  // namespace gemmsmith::preload
