// Problems between their C and C++ forms. The enums count alike, but for types, where 0 means "not given".

#include <fmt/core.h>

#include "runtime/api/internals.h"

namespace gemmsmith {
namespace {

template <class Enum>
Enum checked(int32_t value, const char* field, int32_t first = 0) {
  const auto last = static_cast<int32_t>(first + spellings(Enum{}).size() - 1);
  if (value >= first && value <= last) return static_cast<Enum>(value - first);
  throw InputError(
      fmt::format("the problem's {} is {}, but must be from {} to {}", field, value, first, last));
}

template <class To, class From>
void copy_sizes(To& to, const From& from) {
  to.m = from.m, to.n = from.n, to.k = from.k, to.batch = from.batch;
  to.lda = from.lda, to.ldb = from.ldb, to.ldc = from.ldc, to.ldd = from.ldd;
  to.stride_a = from.stride_a, to.stride_b = from.stride_b;
  to.stride_c = from.stride_c, to.stride_d = from.stride_d;
}

}  // namespace

gemmsmith_problem to_c(const Problem& problem) {
  gemmsmith_problem result{.size = sizeof result,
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
                           .beta_zero = problem.beta_zero ? 1 : 0};
  copy_sizes(result, problem);
  return result;
}

Problem from_c(const gemmsmith_problem& problem) {
  if (problem.reserved != 0)
    throw InputError("the problem's reserved field is not 0; start it with its _INIT macro");
  const int32_t out_type = problem.out_type == 0 ? problem.type : problem.out_type;
  Problem result{.op = checked<Op>(problem.op, "op"),
                 .type = checked<Type>(problem.type, "type", GEMMSMITH_F16),
                 .out_type = checked<Type>(out_type, "out_type", GEMMSMITH_F16),
                 .trans_a = checked<Trans>(problem.trans_a, "trans_a"),
                 .trans_b = checked<Trans>(problem.trans_b, "trans_b"),
                 .side = checked<Side>(problem.side, "side"),
                 .uplo = checked<Uplo>(problem.uplo, "uplo"),
                 .diag = checked<Diag>(problem.diag, "diag"),
                 .batch_kind = checked<BatchKind>(problem.batch_kind, "batch_kind"),
                 .bias = problem.bias != 0,
                 .beta_zero = problem.beta_zero != 0};
  copy_sizes(result, problem);
  if (problem.ldd == 0) {
    result.ldd = problem.ldc;
    result.stride_d = problem.stride_c;
  }
  return result;
}

}  // namespace gemmsmith
