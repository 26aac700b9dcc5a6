#include "problems/logs/interpret.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "problems/logs/limits.h"
#include "problems/logs/values.h"

namespace gemmsmith::logs {
namespace {

/// "trans" holds both transposes, as in "TN", or else A's alone.
void split_transposes(Record& record) {
  if (!record.has(Field::trans)) return;
  const std::string both = record.text(Field::trans);
  const std::string name = record.name(Field::trans);
  const bool is_pair = both.size() == 2;
  if (!record.has(Field::trans_a)) record.set(Field::trans_a, is_pair ? both.substr(0, 1) : both, name);
  if (!record.has(Field::trans_b) && is_pair) record.set(Field::trans_b, both.substr(1), name);
}

void fill_in(Record& record, const Record& assumed, Interpretation& result) {
  split_transposes(record);
  const auto lacks = [&](Field field) {
    if (field == Field::order && !record.conventions->any_order) return false;
    return !record.has(field) && (field != Field::type || !record.has(Field::a_type));
  };
  for (size_t i = 0; i < kFieldCount; ++i) {
    const auto field = static_cast<Field>(i);
    if (assumed.has(field) && lacks(field)) record.set(field, assumed.text(field), assumed.name(field));
  }
  if (!record.has(Field::order) && is_row_major(assumed))
    result.remarks.assumed("the format's own order, as --assume order=row holds only for tables and flags");
  for (const auto& [field, text] : record.guesses) {
    if (!lacks(field)) continue;
    record.set(field, text);
    result.remarks.assumed(fmt::format("{}={}", own_name(field), printable(text)));
  }
}

/// By name, or else by the fields that are there.
std::optional<Function> function_of(const Record& record, Interpretation& result) {
  if (record.has(Field::function)) return function_named(record.text(Field::function));
  Function function{.general = true, .matmul = true};
  if (record.has(Field::side) && !record.has(Field::k))
    function.op = record.has(Field::diag) ? Op::trsm : Op::symm;
  if (record.has(Field::uplo) && !record.has(Field::m)) function.op = Op::syrk;
  if (function.op != Op::gemm || record.conventions->types_fall_back)
    result.remarks.assumed(fmt::format("op={}", name_of(function.op)));
  for (const Field field : {Field::side, Field::uplo, Field::diag}) {
    if (function.op == Op::gemm && record.has(field))
      result.remarks.add(Note::Kind::ignored, "fields that need an op other than gemm", record.name(field));
  }
  return function;
}

template <class Enum>
Enum choice(const Record& record, Field field, Interpretation& result) {
  if (const auto given = choice_in<Enum>(record, field)) return *given;
  const bool goes_without_saying = record.conventions->plain_by_rule && std::is_same_v<Enum, Trans>;
  if (!goes_without_saying) result.remarks.assumed(fmt::format("{}={}", record.name(field), name_of(Enum{})));
  return Enum{};
}

int64_t size(const Record& record, Field field, Interpretation& result) {
  if (const auto given = integer_in(record, field)) return *given;
  if (record.conventions->size == 0) throw BadRecord(record.name(field) + " is missing");
  result.remarks.assumed(fmt::format("{}={}", record.name(field), record.conventions->size));
  return record.conventions->size;
}

void read_shape(const Record& record, Interpretation& result) {
  Problem& problem = result.problem;
  const OpInfo& op = info_of(problem.op);
  if (op.c == Form::general) {
    problem.m = size(record, Field::m, result);
    problem.n = size(record, Field::n, result);
  } else {
    problem.m = problem.n = size(record, Field::n, result);
    if (integer_in(record, Field::m).value_or(problem.n) != problem.n)
      result.remarks.changed("m set to n, the order");
  }
  if (op.uses_side()) problem.side = choice<Side>(record, Field::side, result);
  if (op.uses_uplo()) problem.uplo = choice<Uplo>(record, Field::uplo, result);
  problem.k = op.uses_k() ? size(record, Field::k, result) : canonical(problem).k;
  if (op.uses_trans_a()) problem.trans_a = choice<Trans>(record, Field::trans_a, result);
  if (op.uses_trans_b()) problem.trans_b = choice<Trans>(record, Field::trans_b, result);
  if (op.uses_diag()) problem.diag = choice<Diag>(record, Field::diag, result);
}

/// The one transpose that an update of a symmetric or Hermitian matrix takes.
Trans transpose_for(Op op) { return info_of(op).is_hermitian() ? Trans::conjugate : Trans::transpose; }

/// A row-major call is the column-major call on the transposed matrices.
void make_column_major(Record& record, Problem& problem) {
  std::swap(problem.m, problem.n);
  if (info_of(problem.op).uses_uplo()) {
    problem.side = problem.side == Side::left ? Side::right : Side::left;
    problem.uplo = problem.uplo == Uplo::upper ? Uplo::lower : Uplo::upper;
    if (info_of(problem.op).c != Form::general)
      problem.trans_a = problem.trans_a == Trans::none ? transpose_for(problem.op) : Trans::none;
    return;
  }
  std::swap(problem.trans_a, problem.trans_b);
  std::swap(problem.scale_a, problem.scale_b);
  if (problem.type_b) std::swap(problem.type, *problem.type_b);
  record.swap(Field::lda, Field::ldb);
  record.swap(Field::stride_a, Field::stride_b);
}

void read_batch(const Record& record, const Function& function, Interpretation& result) {
  Problem& problem = result.problem;
  problem.batch = integer_in(record, Field::batch).value_or(1);
  problem.batch_kind = function.batching.value_or(
      choice_in<BatchKind>(record, Field::batch_kind).value_or(BatchKind::strided));
  if (record.conventions->rocblas_functions && !function.batching && !function.matmul && problem.batch != 1) {
    result.remarks.changed("batch count set to 1, as the function takes no batch");
    problem.batch = 1;
  }
}

void read_calls(const Record& record, Interpretation& result) {
  const Field field =
      record.has(Field::calls) || !record.conventions->iters_are_calls ? Field::calls : Field::iters;
  result.calls = integer_in(record, field).value_or(1);
  if (field == Field::iters) result.calls = std::max<int64_t>(result.calls, 1);
  if (result.calls < 0 || result.calls > kMostCalls) record.refuse(field, "a count from 0 to 10^15");
}

void read_beta(const Record& record, Interpretation& result) {
  auto beta_zero = is_zero_in(record, Field::beta, Field::betai);
  if (record.has(Field::beta_zero)) beta_zero = switch_in(record, Field::beta_zero);
  if (!beta_zero && !record.conventions->plain_by_rule) result.remarks.assumed("beta=0");
  result.problem.beta_zero = beta_zero.value_or(true);
}

/// Returns false if the call multiplies nothing.
bool read_problem(Record& record, const Function& function, Interpretation& result) {
  Problem& problem = result.problem;
  Remarks& remarks = result.remarks;
  problem.op = function.op;
  read_shape(record, result);
  read_batch(record, function, result);
  if (std::min({problem.m, problem.n, problem.k, problem.batch}) <= 0) remarks.skip("zero or negative sizes");
  if (result.calls == 0) remarks.skip("no calls");
  if (is_zero_in(record, Field::alpha, Field::alphai) == true)
    remarks.skip("alpha is 0, so nothing is multiplied");
  const bool multiplies = !remarks.skipped();
  read_types(record, function, result);
  read_epilogue(record, result);
  if (info_of(problem.op).has_beta) read_beta(record, result);
  if (info_of(problem.op).c != Form::general && is_complex(problem.type) && problem.trans_a != Trans::none &&
      problem.trans_a != transpose_for(problem.op))
    remarks.skip("transposes that BLAS refuses",
                 fmt::format("{} {}", name_of(problem.op), name_of(problem.trans_a)));
  if (is_row_major(record)) make_column_major(record, problem);
  if (record.conventions->rocblas_functions && function.op == Op::gemm && !function.general) {
    record.set(Field::ldd, "");
    record.set(Field::stride_d, "");
  }
  if (!remarks.skipped()) read_layout(record, result);
  return multiplies;
}

}  // namespace

Interpretation interpret(Record& record, const Record& assumed) {
  Interpretation result{.conventions = record.conventions,
                        .recorded = std::move(record.recorded),
                        .remarks = std::move(record.remarks)};
  fill_in(record, assumed, result);
  const auto function = function_of(record, result);
  if (!function || function->other != nullptr) {
    const std::string& name = record.text(Field::function);
    result.remarks.skip(contains(lower(name), "grouped") ? kGroupedProducts : kOtherFunctions, name);
  }
  if (!function) return result;
  read_calls(record, result);
  const bool multiplies = result.remarks.skipped() || read_problem(record, *function, result);
  if (multiplies && result.remarks.skipped())
    result.skipped_flops = flops_of(*function, record) * static_cast<double>(result.calls);
  return result;
}

Record parse_assumptions(const std::vector<std::string>& lists) {
  static constexpr Conventions kAssumed{.size = 1, .plain_by_rule = true, .any_order = true};
  Record assumed(kAssumed);
  for (const std::string& list : lists) {
    for (const auto item : split(list, ',')) {
      const auto parts = split(item, '=');
      if (parts.size() != 2 || parts[1].empty() || !field_named(parts[0])) {
        throw InputError(fmt::format(
            "--assume has {}, but takes FIELD=VALUE, such as type=f64,trans=TN; fields "
            "include op, type, out_type, compute, trans, order, batch, beta, bias, scale_a and activation",
            in_quotes(item)));
      }
      assumed.set(*field_named(parts[0]), parts[1], "--assume " + std::string(parts[0]));
    }
  }
  split_transposes(assumed);
  // Tried on their own, so that a slip is not blamed on the log.
  for (const Field field : {Field::type, Field::b_type, Field::d_type}) {
    if (assumed.has(field) && !type_named(assumed.text(field))) assumed.refuse(field, list_of<Type>());
  }
  const auto function = function_named(assumed.text(Field::function));
  if (assumed.has(Field::function) && (!function || function->other != nullptr))
    assumed.refuse(Field::function, list_of<Op>());
  if (assumed.has(Field::activation) && !from_name<Activation>(assumed.text(Field::activation)))
    assumed.refuse(Field::activation, list_of<Activation>());
  // With no calls its values are read, but need not make a whole problem.
  Record trial(kAssumed);
  trial.set(Field::calls, "0");
  interpret(trial, assumed);
  return assumed;
}

}  // namespace gemmsmith::logs
