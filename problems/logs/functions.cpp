#include "problems/logs/functions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "problems/logs/values.h"

namespace gemmsmith::logs {
namespace {

constexpr std::array<OtherRoutine, 6> kOtherRoutines = {{
    {"gemmt", "uplo transA transB n k", 1, "nnk"},
    {"syrkx herkx", "uplo transA n k", 1, "nnk"},
    {"gemv", "transA m n", 2, "mn"},
    {"ger geru gerc", "m n", 2, "mn"},
    {"symv hemv", "uplo n", 2, "nn"},
    {"trmv trsv", "uplo transA diag n", 1, "nn"},
}};

bool drop(std::string& text, std::string_view part, bool at_start = false) {
  if (!(at_start ? text.starts_with(part) : text.ends_with(part))) return false;
  text.erase(at_start ? 0 : text.size() - part.size(), part.size());
  return true;
}

bool find_routine(std::string_view name, Function& function) {
  for (const OtherRoutine& other : kOtherRoutines) {
    if (is_among(name, other.names)) function.other = &other;
  }
  const auto op = from_name<Op>(name);
  function.op = op.value_or(Op::gemm);
  return op || function.other != nullptr;
}

/// Pointers are "*".
std::string argument_names(const Function& function, bool in_place) {
  const OpInfo& op = info_of(function.op);
  std::string names;
  const auto add_matrix = [&](char letter) {
    names += function.general ? fmt::format(" * {0}_type ld{0}", letter) : fmt::format(" * ld{}", letter);
    if (function.batching == BatchKind::strided) names += fmt::format(" stride_{}", letter);
  };
  if (op.uses_side()) names += " side";
  if (op.uses_uplo()) names += " uplo";
  if (op.uses_trans_a()) names += " transA";
  if (op.uses_trans_b()) names += " transB";
  if (op.uses_diag()) names += " diag";
  if (op.c == Form::general) names += " m";
  names += op.uses_k() ? " n k alpha" : " n alpha";
  add_matrix('a');
  if (op.has_b) add_matrix('b');
  if (op.has_beta) names += " beta";
  if (!in_place) add_matrix('c');
  if (function.general) add_matrix('d');
  if (function.batching) names += " batch_count";
  if (function.general) names += " compute_type";
  return names.substr(1);
}

}  // namespace

std::optional<Function> function_named(std::string_view name) {
  std::string key = bare_key(name, {"rocblas", "hipblaslt", "hipblas", "cublas", "cblas"});
  if (key == "matmul") return Function{.general = true, .matmul = true};
  Function function;
  drop(key, "64");
  drop(key, "v2");
  function.general = drop(key, "ex") || drop(key, "ex3");
  // rocBLAS's profile calls its batched TRSMs rocblas_batched_dtrsm; MKL says DGEMM_BATCH_STRIDED.
  if (drop(key, "stridedbatched") || drop(key, "stridedbatched", true) || drop(key, "batchstrided")) {
    function.batching = BatchKind::strided;
  } else if (drop(key, "batched") || drop(key, "batched", true) || drop(key, "batch")) {
    function.batching = BatchKind::pointers;
  }
  drop(key, "3m");
  if (!find_routine(key, function)) {
    if (key.find_first_of("hsdcz") != 0 || !find_routine(key.substr(1), function)) return std::nullopt;
    function.type = type_named(key.substr(0, 1));
  }
  if (function.general && function.op != Op::gemm) return std::nullopt;
  return function;
}

size_t read_arguments(const Function& function, std::span<const std::string> arguments, Record& record) {
  const bool is_ours = function.other == nullptr;
  // TRMM overwrites B in classic BLAS, and has a C of its own in later rocBLAS.
  const auto is_pointer = [](const std::string& text) { return text.starts_with("0x"); };
  const bool in_place =
      function.op == Op::trmm
          ? std::ranges::count_if(arguments.subspan(std::min<size_t>(7, arguments.size())), is_pointer) < 3
          : info_of(function.op).in_place;
  const std::string list =
      is_ours ? argument_names(function, in_place) : std::string(function.other->first_arguments);
  const auto names = split(list, ' ');
  for (size_t i = 0; i < names.size(); ++i) {
    if (i < arguments.size() && !arguments[i].empty()) {
      record.set_named(names[i], arguments[i]);
    } else if (is_ours) {
      throw BadRecord(fmt::format("{} lacks argument {} of {} ({})", printable(record.text(Field::function)),
                                  i + 1, names.size(), names[i] == "*" ? "a pointer" : names[i]));
    }
  }
  return names.size();
}

double flops_of(const Function& function, const Record& record) {
  const auto size = [&](Field field, int64_t otherwise = 0) {
    return static_cast<double>(std::max<int64_t>(whole_number(record.text(field)).value_or(otherwise), 0));
  };
  const OpInfo& op = info_of(function.op);
  const bool on_right = lower(record.text(Field::side)).starts_with('r');
  std::string_view sizes = op.c != Form::general ? "nnk" : op.uses_k() ? "mnk" : on_right ? "mnn" : "mmn";
  double flops = 2 * op.products;
  if (function.other != nullptr) sizes = function.other->sizes, flops = function.other->flops;
  for (const char letter : sizes)
    flops *= size(letter == 'm' ? Field::m : letter == 'n' ? Field::n : Field::k);
  const auto type = function.type
                        ? function.type
                        : type_named(record.text(record.has(Field::a_type) ? Field::a_type : Field::type));
  return flops * size(Field::batch, 1) * (type && is_complex(*type) ? 4 : 1);
}

}  // namespace gemmsmith::logs
