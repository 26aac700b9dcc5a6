// What the baselines and the picks pass to the vendors, by the parameters' names in signatures.h.
#include "runtime/vendors/blas_call.h"

#include <map>

#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

using namespace blas;

using Values = std::map<std::string, int64_t>;

/// Each argument is a number of its own, or points to one.
constexpr float kA = 21, kB = 22, kAlpha = 23, kBeta = 24;
float c_value = 25, d_value = 26;
const Call kCall{.a = &kA,
                 .b = &kB,
                 .c = &c_value,
                 .d = &d_value,
                 .alpha = {nullptr, kAlpha, 0},
                 .beta = {nullptr, kBeta, 0}};

BlasCall call_of(Op op, BatchKind kind = BatchKind::strided) {
  const Problem problem{.op = op,
                        .batch_kind = kind,
                        .ldc = 13,
                        .stride_a = 14,
                        .stride_b = 15,
                        .stride_c = 16,
                        .stride_d = 17};
  return {problem, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
}

/// With C apart from D.
const Values kExpected{{"trans_a", 1},   {"trans_b", 2},   {"side", 3}, {"uplo", 4},       {"diag", 5},
                       {"m", 6},         {"n", 7},         {"k", 8},    {"batch", 9},      {"lda", 10},
                       {"ldb", 11},      {"ldd", 12},      {"ldc", 13}, {"stride_a", 14},  {"stride_b", 15},
                       {"stride_c", 16}, {"stride_d", 17}, {"a", 21},   {"b", 22},         {"alpha", 23},
                       {"beta", 24},     {"c", 25},        {"d", 26},   {"algorithm", 27}, {"solution", 28},
                       {"flags", 29}};

/// The same, where D goes by the name of another matrix too.
Values with_d_as(const std::string& matrix) {
  Values values = kExpected;
  for (const std::string prefix : {"", "ld", "stride_"}) values[prefix + matrix] = values[prefix + "d"];
  return values;
}

int64_t value_of(int64_t number) { return number; }
int64_t value_of(const void* pointer) { return static_cast<int64_t>(*static_cast<const float*>(pointer)); }

/// Its handle is the Values that it expects.
#define CHECK_ARGUMENT(type, name) \
  CHECK(value_of(name) ==          \
        (std::string_view(#name).ends_with("_type") ? kRocblas.types(Type::f32) : expected.at(#name)));
#define ROUTINE(form)                                             \
  +[](GEMMSMITH_PARAMETERS(form)) {                               \
    const Values& expected = *static_cast<const Values*>(handle); \
    GEMMSMITH_##form(CHECK_ARGUMENT);                             \
    return 0;                                                     \
  }

template <class Plain, class Batched, class Strided>
void check_forms(Op op, Plain* plain, Batched* batched, Strided* strided) {
  CAPTURE(name_of(op));
  Values expected = with_d_as(op == Op::trsm ? "b" : "c");
  const BlasCall x = call_of(op);
  CHECK(call_routine<false>(reinterpret_cast<void*>(plain), &expected, x, kCall) == 0);
  CHECK(call_routine<false>(reinterpret_cast<void*>(batched), &expected, x, kCall, x.batch) == 0);
  CHECK(call_routine<true>(reinterpret_cast<void*>(strided), &expected, x, kCall, x.batch) == 0);
}

TEST_CASE("each form of a routine gets its arguments in their places") {
  for (const Op op : {Op::symm, Op::hemm})
    check_forms(op, ROUTINE(SYMM), ROUTINE(BATCHED_SYMM), ROUTINE(STRIDED_SYMM));
  for (const Op op : {Op::syrk, Op::herk})
    check_forms(op, ROUTINE(SYRK), ROUTINE(BATCHED_SYRK), ROUTINE(STRIDED_SYRK));
  for (const Op op : {Op::syr2k, Op::her2k})
    check_forms(op, ROUTINE(SYR2K), ROUTINE(BATCHED_SYR2K), ROUTINE(STRIDED_SYR2K));
  check_forms(Op::trmm, ROUTINE(TRMM), ROUTINE(BATCHED_TRMM), ROUTINE(STRIDED_TRMM));
  check_forms(Op::trsm, ROUTINE(TRSM), ROUTINE(BATCHED_TRSM), ROUTINE(STRIDED_TRSM));
}

TEST_CASE("rocBLAS's GEMM gets its arguments in their places, with C as D or apart") {
  const bool in_place = GENERATE(false, true);
  const BlasCall x = call_of(Op::gemm, GENERATE(BatchKind::strided, BatchKind::pointers));
  Values expected = in_place ? with_d_as("c") : kExpected;
  const auto strided = ROUTINE(ROCBLAS_STRIDED_EX);
  const auto batched = ROUTINE(ROCBLAS_BATCHED_EX);
  CHECK(call_rocblas_gemm(strided, batched, &expected, x, kCall, in_place, 27, 28, 29U) == 0);
}

}  // namespace
}  // namespace gemmsmith::test
