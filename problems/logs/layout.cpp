// Leading dimensions and strides.
#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "problems/logs/interpret.h"
#include "problems/logs/values.h"

namespace gemmsmith::logs {
namespace {

struct Matrix {
  Operand operand;
  Field ld_field, stride_field;
  int64_t Problem::*ld, Problem::*stride;
};

constexpr std::array<Matrix, 4> kMatrices = {{
    {Operand::a, Field::lda, Field::stride_a, &Problem::lda, &Problem::stride_a},
    {Operand::b, Field::ldb, Field::stride_b, &Problem::ldb, &Problem::stride_b},
    {Operand::c, Field::ldc, Field::stride_c, &Problem::ldc, &Problem::stride_c},
    {Operand::d, Field::ldd, Field::stride_d, &Problem::ldd, &Problem::stride_d},
}};

void note_missing(const Conventions& conventions, std::string_view what, int64_t fallback,
                  Interpretation& result) {
  if (conventions.plain_by_rule) return;
  result.remarks.assumed(fallback == 0 ? fmt::format("packed {}", what)
                                       : fmt::format("{} of {}, as rocblas-bench does", what, fallback));
}

/// A TRMM with no C overwrites its B.
bool is_b_again(const Record& record, const Matrix& matrix, const Problem& problem) {
  return matrix.operand == Operand::c && problem.op == Op::trmm && !record.has(Field::ldc);
}

int64_t leading_dimension(const Record& record, const Matrix& matrix, Interpretation& result) {
  const int64_t least = storage_of(result.problem, matrix.operand).rows;
  const auto given = integer_in(record, matrix.ld_field);
  if (!given && matrix.operand == Operand::d) return result.problem.ldc;
  if (is_b_again(record, matrix, result.problem)) return result.problem.ldb;
  if (!given) note_missing(*record.conventions, "leading dimensions", record.conventions->ld, result);
  if (given && *given < least) result.remarks.changed("leading dimensions raised to the minimum");
  return std::max(given.value_or(record.conventions->ld), least);
}

/// Whether the members of a batch may lie `stride` apart, which is closer than back to back.
bool may_keep(const Record& record, const Matrix& matrix, const Problem& problem, int64_t stride) {
  const Conventions::Raises raises = switch_in(record, Field::any_stride)
                                         ? Conventions::Raises::illegal_strides
                                         : record.conventions->raises;
  if (stride < 0 || raises == Conventions::Raises::all_strides) return false;
  if (matrix.operand < (info_of(problem.op).in_place ? Operand::b : Operand::c)) return true;
  Storage storage = storage_of(problem, matrix.operand);
  storage.stride = stride;
  return raises == Conventions::Raises::illegal_strides && !members_overlap(storage, problem.batch);
}

int64_t stride(const Record& record, const Matrix& matrix, Interpretation& result) {
  const Problem& problem = result.problem;
  const Storage storage = storage_of(problem, matrix.operand);
  int64_t back_to_back = 0;
  int64_t whole_batch = 0;
  if (__builtin_mul_overflow(storage.ld, storage.columns, &back_to_back) ||
      __builtin_mul_overflow(back_to_back, members_of(problem, matrix.operand), &whole_batch)) {
    return std::numeric_limits<int64_t>::max();  // Refused as too large by the caller.
  }
  const auto given = integer_in(record, matrix.stride_field);
  if (!given && matrix.operand == Operand::d)
    return problem.ldd == problem.ldc ? problem.stride_c : back_to_back;
  if (!given && is_b_again(record, matrix, problem) && problem.stride_b >= back_to_back)
    return problem.stride_b;
  if (!given) note_missing(*record.conventions, "strides", record.conventions->stride, result);
  const int64_t wanted =
      given.value_or(record.conventions->stride == 0 ? back_to_back : record.conventions->stride);
  if (wanted >= back_to_back || may_keep(record, matrix, problem, wanted)) return wanted;
  if (given) result.remarks.changed("strides raised so that batch members lie back to back");
  return back_to_back;
}

}  // namespace

void read_layout(const Record& record, Interpretation& result) {
  Problem& problem = result.problem;
  for (const Matrix& matrix : kMatrices) {
    if (info_of(problem.op).in_place && matrix.operand > Operand::b) break;
    if (matrix.operand == Operand::b && !info_of(problem.op).has_b) continue;
    problem.*matrix.ld = leading_dimension(record, matrix, result);
    if (members_of(problem, matrix.operand) > 1 && problem.batch_kind == BatchKind::strided)
      problem.*matrix.stride = stride(record, matrix, result);
  }
  problem = canonical(problem);
  if (const auto why = why_invalid(problem)) throw BadRecord(*why);
}

}  // namespace gemmsmith::logs
