#include "problems/log_lines.h"

#include <fmt/core.h>

#include <array>
#include <vector>

namespace gemmsmith {
namespace {

/// An argument of a call, as a profile key and as a flag. One with no value is a switch.
struct Argument {
  std::string key, flag, value;
};

std::string rocblas_type(Type type) {
  return std::array{"f16_r", "bf16_r", "f32_r", "f64_r", "f32_c", "f64_c"}[static_cast<size_t>(type)];
}

/// Only the _ex functions take mixed types or a D apart from C.
bool needs_ex(const Problem& p) {
  return p.op == Op::gemm && (size_of(p.type) == 2 || p.ldd != p.ldc || p.stride_d != p.stride_c);
}

bool is_strided(const Problem& p) { return p.batch_kind == BatchKind::strided && p.batch != 1; }

std::string untyped_function(const Problem& p) {
  const char* batching = is_strided(p)                         ? "_strided_batched"
                         : p.batch_kind == BatchKind::pointers ? "_batched"
                                                               : "";
  return fmt::format("{}{}{}", name_of(p.op), batching, needs_ex(p) ? "_ex" : "");
}

void add_matrices(const Problem& p, std::vector<Argument>& arguments) {
  const auto add = [&](const std::string& key, const std::string& value) {
    arguments.push_back({key, "--" + key, value});
  };
  const int operands = p.op == Op::trsm                                            ? 2
                       : needs_ex(p) || p.ldd != p.ldc || p.stride_d != p.stride_c ? 4
                                                                                   : 3;
  for (int i = 0; i < operands; ++i) {
    const Storage matrix = storage_of(p, static_cast<Operand>(i));
    const char letter = "abcd"[i];
    if (needs_ex(p)) add(fmt::format("{}_type", letter), rocblas_type(matrix.type));
    add(fmt::format("ld{}", letter), std::to_string(matrix.ld));
    if (is_strided(p)) add(fmt::format("stride_{}", letter), std::to_string(matrix.stride));
  }
  if (needs_ex(p)) add("compute_type", rocblas_type(accumulator_of(p.type)));
  if (is_strided(p) || p.batch_kind == BatchKind::pointers) add("batch_count", std::to_string(p.batch));
  // Without this, rocblas-bench would spread out results that interleave.
  if (is_strided(p) && (p.stride_c < p.ldc * p.n || p.stride_d < p.ldd * p.n)) add("any_stride", "");
  if (p.bias) add("bias_vector", "");
}

std::vector<Argument> arguments_of(const Problem& p) {
  std::vector<Argument> arguments;
  const auto add = [&](const char* key, const char* flag, auto value) {
    arguments.push_back({key, flag, fmt::format("{}", value)});
  };
  if (p.op != Op::gemm) {
    add("side", "--side", name_of(p.side));
    add("uplo", "--uplo", name_of(p.uplo));
  }
  if (p.op == Op::gemm || p.op == Op::trsm) add("transA", "--transposeA", name_of(p.trans_a));
  if (p.op == Op::gemm) add("transB", "--transposeB", name_of(p.trans_b));
  if (p.op == Op::trsm) add("diag", "--diag", name_of(p.diag));
  add("M", "-m", p.m);
  add("N", "-n", p.n);
  if (p.op == Op::gemm) add("K", "-k", p.k);
  add("alpha", "--alpha", 1);
  if (p.op != Op::trsm) add("beta", "--beta", p.beta_zero ? 0 : 1);
  add_matrices(p, arguments);
  return arguments;
}

}  // namespace

std::string profile_line(const Problem& problem, int64_t calls) {
  const char* letter = std::array{"", "", "s", "d", "c", "z"}[static_cast<size_t>(problem.type)];
  std::string line = fmt::format("- {{ rocblas_function: \"rocblas_{}{}\"", needs_ex(problem) ? "" : letter,
                                 untyped_function(problem));
  for (const auto& [key, flag, value] : arguments_of(problem)) {
    const bool is_letter = value.size() == 1 && value[0] >= 'A';  // A bare N is false to some YAML readers.
    line += fmt::format(", {0}: {2}{1}{2}", key, value.empty() ? "true" : value, is_letter ? "'" : "");
  }
  return line + fmt::format(", call_count: {} }}", calls);
}

std::string bench_line(const Problem& problem, int64_t calls) {
  std::string line = "rocblas-bench -f " + untyped_function(problem);
  if (!needs_ex(problem)) line += " -r " + rocblas_type(problem.type);
  for (const auto& [key, flag, value] : arguments_of(problem)) {
    line += fmt::format(" {}{}{}", flag, value.empty() ? "" : " ", value);
  }
  return line + fmt::format(" -i {}", calls);
}

}  // namespace gemmsmith
