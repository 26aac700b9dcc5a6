#include "problems/logs/outcome.h"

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

void fill_in(Record& record, const Record& assumed) {
  split_transposes(record);
  for (size_t i = 0; i < kFieldCount; ++i) {
    const auto field = static_cast<Field>(i);
    if (!assumed.has(field) || record.has(field) || (field == Field::type && record.has(Field::a_type)))
      continue;
    record.set(field, assumed.text(field), assumed.name(field));
  }
}

void skip(Outcome& outcome, std::string_view reason, std::string_view example = {}) {
  if (!outcome.skip.empty()) return;
  outcome.skip = reason;
  outcome.skip_example = example;
}

/// By name, or else by the fields that are there.
std::optional<Function> function_of(const Record& record, Outcome& outcome) {
  if (record.has(Field::function)) return function_named(record.text(Field::function));
  Function function{.general = true, .matmul = true};
  if (record.has(Field::side) && !record.has(Field::k))
    function.op = record.has(Field::diag) ? Op::trsm : Op::symm;
  if (function.op != Op::gemm || record.dialect->types_fall_back)
    outcome.assumed(fmt::format("op={}", name_of(function.op)));
  return function;
}

template <class Enum>
Enum choice(const Record& record, Field field, Outcome& outcome) {
  if (const auto given = choice_in<Enum>(record, field)) return *given;
  const bool goes_without_saying = record.dialect->plain_by_rule && std::is_same_v<Enum, Trans>;
  if (!goes_without_saying) outcome.assumed(fmt::format("{}={}", record.name(field), name_of(Enum{})));
  return Enum{};
}

int64_t size(const Record& record, Field field, Outcome& outcome) {
  if (const auto given = integer_in(record, field)) return *given;
  if (record.dialect->size == 0) throw BadRecord(record.name(field) + " is missing");
  outcome.assumed(fmt::format("{}={}", record.name(field), record.dialect->size));
  return record.dialect->size;
}

void read_shape(const Record& record, Outcome& outcome) {
  Problem& problem = outcome.problem;
  problem.m = size(record, Field::m, outcome);
  problem.n = size(record, Field::n, outcome);
  const OpInfo& op = info_of(problem.op);
  if (op.uses_side()) problem.side = choice<Side>(record, Field::side, outcome);
  if (op.uses_uplo()) problem.uplo = choice<Uplo>(record, Field::uplo, outcome);
  problem.k = op.uses_k() ? size(record, Field::k, outcome) : canonical(problem).k;
  if (op.uses_trans_a()) problem.trans_a = choice<Trans>(record, Field::trans_a, outcome);
  if (op.uses_trans_b()) problem.trans_b = choice<Trans>(record, Field::trans_b, outcome);
  if (op.uses_diag()) problem.diag = choice<Diag>(record, Field::diag, outcome);
}

/// A row-major call is the column-major call on the transposed matrices.
void make_column_major(Record& record, Problem& problem) {
  std::swap(problem.m, problem.n);
  if (info_of(problem.op).uses_side()) {
    problem.side = problem.side == Side::left ? Side::right : Side::left;
    problem.uplo = problem.uplo == Uplo::upper ? Uplo::lower : Uplo::upper;
    return;
  }
  std::swap(problem.trans_a, problem.trans_b);
  for (const auto& [a, b] : {std::pair{Field::lda, Field::ldb}, {Field::stride_a, Field::stride_b}}) {
    const std::string text = record.text(a);
    const std::string name = record.name(a);
    record.set(a, record.text(b), record.name(b));
    record.set(b, text, name);
  }
}

void read_batch(const Record& record, const Function& function, Outcome& outcome) {
  Problem& problem = outcome.problem;
  problem.batch = integer_in(record, Field::batch).value_or(1);
  problem.batch_kind = function.batching.value_or(
      choice_in<BatchKind>(record, Field::batch_kind).value_or(BatchKind::strided));
  if (record.dialect->rocblas_functions && !function.batching && !function.matmul && problem.batch != 1) {
    outcome.changed("batch count set to 1, as the function takes no batch");
    problem.batch = 1;
  }
}

void read_calls(const Record& record, Outcome& outcome) {
  const Field field =
      record.has(Field::calls) || !record.dialect->iters_are_calls ? Field::calls : Field::iters;
  outcome.calls = integer_in(record, field).value_or(1);
  if (field == Field::iters) outcome.calls = std::max<int64_t>(outcome.calls, 1);
  if (outcome.calls < 0 || outcome.calls > kMostCalls) record.refuse(field, "a count from 0 to 10^15");
}

void note_arithmetic(const Record& record, const Function& function, Outcome& outcome) {
  const std::string compute = key_of(record.text(Field::compute_type));
  const bool follows_type =
      function.type == outcome.problem.type || (record.dialect->rocblas_functions && !function.matmul &&
                                                type_named(record.text(Field::type)) == outcome.problem.type);
  if (is_half(outcome.problem.type)) {
    const bool is_narrow =
        type_named(compute) == Type::f16 || (contains(compute, "16") && !contains(compute, "32"));
    if (compute.empty() ? follows_type : is_narrow) {
      outcome.changed("16-bit accumulation replaced by f32");
    }
  } else if (contains(compute, "16") || contains(compute, "tf32") || contains(compute, "xf32")) {
    outcome.changed("reduced-precision multiplication replaced by the type's own");
  }
}

void read_types(const Record& record, const Function& function, Outcome& outcome) {
  const auto first_of = [&](std::initializer_list<Field> fields, std::string_view otherwise) {
    const auto* found = std::ranges::find_if(fields, [&](Field field) { return record.has(field); });
    return found == fields.end() ? otherwise : std::string_view(record.text(*found));
  };
  const bool must_be_complex =
      info_of(function.op).is_hermitian() || contains(record.text(Field::alpha), "(");
  const std::string_view fallback = name_of(must_be_complex ? Type::c32 : record.dialect->type);
  const std::string_view stated = function.type ? name_of(*function.type) : record.text(Field::type);
  if (stated.empty() && !record.has(Field::a_type)) outcome.assumed(fmt::format("type={}", fallback));
  const auto precision = stated.empty() ? fallback : stated;
  const auto a = first_of({Field::a_type}, precision);
  const auto rest = function.general && (!stated.empty() || record.dialect->types_fall_back) ? precision : a;
  const std::array names = {a, first_of({Field::b_type}, rest),
                            first_of({Field::c_type, Field::d_type}, rest),
                            first_of({Field::d_type, Field::c_type}, rest)};
  for (const auto name : names) {
    if (!type_named(name))
      return skip(outcome, is_narrow_type(name) ? "8-bit and narrower types" : "unknown types", name);
  }
  Problem& problem = outcome.problem;
  problem.type = *type_named(names[0]);
  problem.out_type = *type_named(names[3]);
  const Problem smallest = packed({.op = problem.op, .type = problem.type, .out_type = problem.out_type});
  if (type_named(names[1]) != problem.type || type_named(names[2]) != problem.out_type ||
      why_invalid(smallest)) {
    return skip(outcome, "unsupported combinations of types",
                fmt::format("{} {} {} {} {}", name_of(problem.op), names[0], names[1], names[2], names[3]));
  }
  note_arithmetic(record, function, outcome);
}

void read_epilogue(const Record& record, Outcome& outcome) {
  Problem& problem = outcome.problem;
  problem.bias = problem.op == Op::gemm && switch_in(record, Field::bias);
  if (record.has(Field::activation) && lower(record.text(Field::activation)) != "none") {
    outcome.changed("activation left out");
  }
  if (is_zero_in(record, Field::alpha, Field::alphai) == true)
    skip(outcome, "alpha is 0, so nothing is multiplied");
  if (!info_of(problem.op).has_beta) return;
  auto beta_zero = is_zero_in(record, Field::beta, Field::betai);
  if (record.has(Field::beta_zero)) beta_zero = switch_in(record, Field::beta_zero);
  if (!beta_zero && !record.dialect->plain_by_rule) outcome.assumed("beta=0");
  problem.beta_zero = beta_zero.value_or(true);
}

void read_problem(Record& record, const Function& function, Outcome& outcome) {
  Problem& problem = outcome.problem;
  problem.op = function.op;
  read_shape(record, outcome);
  if (is_row_major(record)) make_column_major(record, problem);
  read_batch(record, function, outcome);
  read_calls(record, outcome);
  if (std::min({problem.m, problem.n, problem.k, problem.batch}) <= 0)
    return skip(outcome, "zero or negative sizes");
  if (outcome.calls == 0) return skip(outcome, "no calls");
  read_types(record, function, outcome);
  if (!outcome.skip.empty()) outcome.unserved_flops = flops(problem) * static_cast<double>(outcome.calls);
  read_epilogue(record, outcome);
  if (record.dialect->rocblas_functions && function.op == Op::gemm && !function.general) {
    record.set(Field::ldd, "");
    record.set(Field::stride_d, "");
  }
  if (outcome.skip.empty()) read_layout(record, outcome);
}

}  // namespace

Outcome interpret(Record record, const Record& assumed) {
  Outcome outcome{.dialect = record.dialect, .recorded = std::move(record.recorded)};
  skip(outcome, record.skip, record.skip_example);
  if (!outcome.skip.empty() && outcome.skip != kOtherLayouts) return outcome;
  if (!record.repair.empty()) outcome.changed(std::string(record.repair));
  fill_in(record, assumed);
  const auto function = function_of(record, outcome);
  if (!function) {
    skip(outcome, kOtherFunctions, record.text(Field::function));
  } else if (switch_in(record, Field::grouped)) {
    skip(outcome, kGroupedProducts);
  } else {
    read_problem(record, *function, outcome);
  }
  if (!outcome.skip.empty()) outcome.notes.clear();
  std::ranges::sort(outcome.notes);
  outcome.notes.erase(std::unique(outcome.notes.begin(), outcome.notes.end()), outcome.notes.end());
  return outcome;
}

Record parse_assumptions(const std::vector<std::string>& lists) {
  static constexpr Dialect kAssumed{.size = 1, .plain_by_rule = true};
  Record assumed(kAssumed);
  for (const std::string& list : lists) {
    for (const auto item : split(list, ',')) {
      const auto parts = split(item, '=');
      if (parts.size() != 2 || parts[1].empty() || !field_named(parts[0])) {
        throw InputError(
            fmt::format("--assume has {}, but takes FIELD=VALUE, such as type=f64,trans=TN; fields "
                        "include op, type, out_type, trans, side, uplo, diag, order, batch and beta",
                        in_quotes(item)));
      }
      assumed.set(*field_named(parts[0]), parts[1], "--assume " + std::string(parts[0]));
    }
  }
  split_transposes(assumed);
  // Tried on their own, so that a slip is not blamed on the log.
  for (const Field field : {Field::type, Field::d_type}) {
    if (assumed.has(field) && !type_named(assumed.text(field)))
      assumed.refuse(field, "f16, bf16, f32, f64, c32 or c64");
  }
  if (interpret(Record(kAssumed), assumed).skip == kOtherFunctions)
    assumed.refuse(Field::function, "gemm, symm, hemm or trsm");
  return assumed;
}

}  // namespace gemmsmith::logs
