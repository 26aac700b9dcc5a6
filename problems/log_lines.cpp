#include "problems/log_lines.h"

#include <fmt/core.h>

namespace gemmsmith {
namespace {

/// An argument of a call, as a profile key and as a flag. One with no value is a switch.
struct Argument {
  std::string key, flag, value;
};

/// Only the _ex functions take mixed types or a D apart from C.
bool needs_ex(const Problem& p) { return p.op == Op::gemm && (is_narrow(p.type) || !c_is_laid_out_as_d(p)); }

/// Else the function's name or `-r` gives the one type.
bool lists_types(const Problem& p) { return needs_ex(p) || is_narrow(p.type); }

/// "f8_r" would not say which FP8 it is.
std::string_view type_name(Type type) {
  return info_of(type).rocblas_code == kNoCode ? name_of(type) : info_of(type).amd_name;
}

bool is_strided(const Problem& p) { return p.batch_kind == BatchKind::strided && p.batch != 1; }

std::string untyped_function(const Problem& p) {
  const char* batching = is_strided(p)                         ? "_strided_batched"
                         : p.batch_kind == BatchKind::pointers ? "_batched"
                                                               : "";
  return fmt::format("{}{}{}", name_of(p.op), batching, needs_ex(p) ? "_ex" : "");
}

/// Those that rocblas-bench does not take.
void add_foreign_options(const Problem& p, std::vector<Argument>& arguments) {
  const auto add_if = [&](bool wanted, const std::string& key, std::string_view value = "") {
    if (wanted) arguments.push_back({key, "--" + key, std::string(value)});
  };
  add_if(p.compute == Compute::fast, "fast_accum");
  add_if(p.scale_a != Scale::none, "scale_a", name_of(p.scale_a));
  add_if(p.scale_b != Scale::none, "scale_b", name_of(p.scale_b));
  add_if(p.bias, "bias_vector");
  add_if(p.activation != Activation::none, "activation", name_of(p.activation));
  add_if(p.aux, "aux");
  add_if(p.gram, "gram");
  add_if(p.groups != 0, "groups", std::to_string(p.groups));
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
  if (op.c == Form::general) add("M", p.m, "-m");
  add("N", p.n, "-n");
  if (op.uses_k()) add("K", p.k, "-k");
  add("alpha", 1);
  if (op.has_beta) add("beta", p.beta_zero ? 0 : 1);
  const int operands = op.in_place ? 2 : needs_ex(p) || !c_is_laid_out_as_d(p) ? 4 : 3;
  for (int i = 0; i < operands; ++i) {
    const Storage matrix = storage_of(p, static_cast<Operand>(i));
    const std::string letter(1, "abcd"[i]);
    if (letter == "b" && !op.has_b) continue;
    if (lists_types(p)) add(letter + "_type", type_name(matrix.type));
    add("ld" + letter, matrix.ld);
    if (is_strided(p)) add("stride_" + letter, matrix.stride);
  }
  if (lists_types(p))
    add("compute_type", type_name(p.compute == Compute::f16 ? p.type : accumulator_of(p.type)));
  if (p.compute == Compute::tf32) add("math_mode", 1);
  if (is_strided(p) || p.batch_kind == BatchKind::pointers) add("batch_count", p.batch);
  // Without this, rocblas-bench would spread out results that interleave.
  if (is_strided(p) && (p.stride_c < p.ldc * p.n || p.stride_d < p.ldd * p.n)) add("any_stride", "");
  // And without this, it would lay D out as C.
  if (p.op == Op::gemm && !c_is_laid_out_as_d(p)) add("outofplace", "");
  add_foreign_options(p, arguments);
  if (p.groups > 1) add("stride_a", p.stride_a);
  return arguments;
}

}  // namespace

std::string profile_line(const Problem& problem, int64_t calls) {
  const char letter = info_of(problem.type).blas_letter;
  const std::string prefix(lists_types(problem) ? 0 : 1, letter);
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
  if (!lists_types(problem)) line.append(" -r ").append(info_of(problem.type).amd_name);
  for (const auto& [key, flag, value] : arguments_of(problem)) {
    line += fmt::format(" {}{}{}", flag, value.empty() ? "" : " ", value);
  }
  return line + fmt::format(" -i {}", calls);
}

std::vector<std::string> foreign_to_rocblas(const Problem& problem) {
  std::vector<std::string> names;
  if (is_fp8(problem.type)) names.emplace_back("FP8");
  if (problem.type == Type::i8 && problem.out_type != Type::i32)
    names.emplace_back("INT8 with other outputs than INT32");
  if (problem.op != Op::gemm && is_narrow(problem.type))
    names.push_back(fmt::format("16-bit {}", name_of(problem.op)));
  if (problem.op != Op::gemm && !c_is_laid_out_as_d(problem)) names.emplace_back("a D apart from C");
  std::vector<Argument> options;
  add_foreign_options(problem, options);
  for (const Argument& option : options) names.push_back(option.key);
  return names;
}

}  // namespace gemmsmith
