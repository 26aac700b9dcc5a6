#include "problems/log_lines.h"

#include <fmt/core.h>

#include <vector>

namespace gemmsmith {
namespace {

/// An argument of a call, as a profile key and as a flag. One with no value is a switch.
struct Argument {
  std::string key, flag, value;
};

bool has_own_d(const Problem& p) { return p.ldd != p.ldc || p.stride_d != p.stride_c; }

/// Only the _ex functions take mixed types or a D apart from C.
bool needs_ex(const Problem& p) { return p.op == Op::gemm && (is_narrow(p.type) || has_own_d(p)); }

bool is_strided(const Problem& p) { return p.batch_kind == BatchKind::strided && p.batch != 1; }

std::string untyped_function(const Problem& p) {
  const char* batching = is_strided(p)                         ? "_strided_batched"
                         : p.batch_kind == BatchKind::pointers ? "_batched"
                                                               : "";
  return fmt::format("{}{}{}", name_of(p.op), batching, needs_ex(p) ? "_ex" : "");
}

std::vector<Argument> arguments_of(const Problem& p) {
  std::vector<Argument> arguments;
  const auto add = [&](const std::string& key, auto value, const char* flag = nullptr) {
    arguments.push_back({key, flag != nullptr ? flag : "--" + key, fmt::format("{}", value)});
  };
  const OpInfo& op = info_of(p.op);
  if (op.uses_side()) add("side", name_of(p.side));
  if (op.uses_uplo()) add("uplo", name_of(p.uplo));
  if (op.uses_trans_a()) add("transA", name_of(p.trans_a), "--transposeA");
  if (op.uses_trans_b()) add("transB", name_of(p.trans_b), "--transposeB");
  if (op.uses_diag()) add("diag", name_of(p.diag));
  add("M", p.m, "-m");
  add("N", p.n, "-n");
  if (op.uses_k()) add("K", p.k, "-k");
  add("alpha", 1);
  if (op.has_beta) add("beta", p.beta_zero ? 0 : 1);
  const int operands = op.in_place ? 2 : needs_ex(p) || has_own_d(p) ? 4 : 3;
  for (int i = 0; i < operands; ++i) {
    const Storage matrix = storage_of(p, static_cast<Operand>(i));
    const std::string letter(1, "abcd"[i]);
    if (needs_ex(p)) add(letter + "_type", info_of(matrix.type).amd_name);
    add("ld" + letter, matrix.ld);
    if (is_strided(p)) add("stride_" + letter, matrix.stride);
  }
  if (needs_ex(p)) add("compute_type", info_of(accumulator_of(p.type)).amd_name);
  if (is_strided(p) || p.batch_kind == BatchKind::pointers) add("batch_count", p.batch);
  // Without this, rocblas-bench would spread out results that interleave.
  if (is_strided(p) && (p.stride_c < p.ldc * p.n || p.stride_d < p.ldd * p.n)) add("any_stride", "");
  if (p.bias) add("bias_vector", "");
  return arguments;
}

}  // namespace

std::map<std::string, std::string> fields_as_text(const Problem& problem) {
  std::map<std::string, std::string> texts;
  each_field(problem, [&]<class Value>(std::string_view name, Value value) {
    if constexpr (std::is_enum_v<Value>) {
      texts.emplace(name, name_of(value));
    } else if constexpr (std::is_integral_v<Value>) {
      texts.emplace(name, std::to_string(value));
    } else {
      texts.emplace(name, name_of(value.value_or(problem.type)));
    }
  });
  return texts;
}

std::string profile_line(const Problem& problem, int64_t calls) {
  const char letter = info_of(problem.type).blas_letter;
  const std::string prefix(needs_ex(problem) || letter == 0 ? 0 : 1, letter);
  std::string line =
      fmt::format("- {{ rocblas_function: \"rocblas_{}{}\"", prefix, untyped_function(problem));
  for (const auto& [key, flag, value] : arguments_of(problem)) {
    const bool is_letter = value.size() == 1 && value[0] >= 'A';  // A bare N is false to some YAML readers.
    line += fmt::format(", {0}: {2}{1}{2}", key, value.empty() ? "true" : value, is_letter ? "'" : "");
  }
  return line + fmt::format(", call_count: {} }}", calls);
}

std::string bench_line(const Problem& problem, int64_t calls) {
  std::string line = "rocblas-bench -f " + untyped_function(problem);
  if (!needs_ex(problem)) line.append(" -r ").append(info_of(problem.type).amd_name);
  for (const auto& [key, flag, value] : arguments_of(problem)) {
    line += fmt::format(" {}{}{}", flag, value.empty() ? "" : " ", value);
  }
  return line + fmt::format(" -i {}", calls);
}

}  // namespace gemmsmith
