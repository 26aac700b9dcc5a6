#include "solutiondb/text/words.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "base/text.h"
#include "solutiondb/fields.h"
#include "solutiondb/unknown_word.h"

namespace gemmsmith::text {
namespace {

using Words = std::vector<std::string_view>;
constexpr std::string_view kNone = "-";

template <class Field>
std::string spell_value(Field value) {
  if constexpr (std::is_enum_v<Field>) {
    return std::string(name_of(value));
  } else if constexpr (requires { value.has_value(); }) {
    return value ? spell_value(*value) : "";
  } else {
    return std::to_string(static_cast<int64_t>(value));
  }
}

template <class Field>
void read_value(std::string_view word, Field& field) {
  if constexpr (std::is_enum_v<Field>) {
    field = known_word<Field>(word);
  } else if constexpr (requires { field.has_value(); }) {
    read_value(word, field.emplace());
  } else {
    const int64_t value = read_count(word);
    if (value > static_cast<int64_t>(std::numeric_limits<Field>::max())) reject(word, "a smaller number");
    field = static_cast<Field>(value);
  }
}

/// " name=value" for each field in which `record` differs from `usual`.
template <class Record>
std::string spell_differences(const Record& record, const Record& usual) {
  std::vector<std::string> usual_values;
  each_field(usual, [&](std::string_view, auto field) { usual_values.push_back(spell_value(field)); });
  std::string words;
  auto usual_value = usual_values.begin();
  each_field(record, [&](std::string_view name, auto field) {
    const std::string value = spell_value(field);
    if (value != *usual_value++) words += fmt::format(" {}={}", name, value);
  });
  return words;
}

void read_difference(std::string_view word, auto& record) {
  const Words sides = split(word, '=');
  bool known = false;
  each_field(record, [&](std::string_view name, auto& field) {
    if (sides.size() != 2 || sides[0] != name) return;
    read_value(sides[1], field);
    known = true;
  });
  if (!known) reject(word, "a known name=value");
}

/// The problem that the first four words spell by themselves: a packed call with no options.
Problem usual_for(const Problem& p) {
  Problem usual{.op = p.op,
                .type = p.type,
                .out_type = p.type,
                .trans_a = p.trans_a,
                .trans_b = p.trans_b,
                .m = p.m,
                .n = p.n,
                .k = p.k};
  const Problem tight = packed(p);
  for (const auto field : {&Problem::lda, &Problem::ldb, &Problem::ldc, &Problem::ldd, &Problem::stride_a,
                           &Problem::stride_b, &Problem::stride_c, &Problem::stride_d}) {
    usual.*field = tight.*field;
  }
  return usual;
}

std::string spell_number(std::optional<double> value, int digits) {
  return value && std::isfinite(*value) ? fmt::format("{:.{}g}", *value, digits) : std::string(kNone);
}

std::optional<double> read_number(std::string_view word) {
  if (word == kNone) return std::nullopt;
  const std::optional<double> value = to_real(word);
  if (!value || !std::isfinite(*value) || *value < 0) reject(word, "a number of 0 or more");
  return value;
}

std::string long_word(const Kernel& kernel) { return kernel.info.name + "@" + kernel.id; }

}  // namespace

void reject(std::string_view found, std::string_view wanted) {
  throw InputError(fmt::format("found {} where {} should be", in_quotes(found), wanted));
}

int64_t read_count(std::string_view word) {
  const std::optional<int64_t> value = to_integer(word);
  if (!value || *value < 0) reject(word, "a whole number of 0 or more");
  return *value;
}

std::string spell(const Problem& p) {
  return fmt::format("{} {} {}{} {}x{}x{}{}", name_of(p.op), name_of(p.type), name_of(p.trans_a),
                     name_of(p.trans_b), p.m, p.n, p.k, spell_differences(p, usual_for(p)));
}

Problem read_problem(std::string_view words) {
  const Words parts = split(words, ' ');
  const Words sizes = parts.size() >= 4 ? split(parts[3], 'x') : Words();
  if (sizes.size() != 3 || parts[2].size() != 2) reject(words, "a problem such as \"gemm f16 TN 64x32x16\"");

  Problem problem{.m = read_count(sizes[0]), .n = read_count(sizes[1]), .k = read_count(sizes[2])};
  read_value(parts[0], problem.op);
  read_value(parts[1], problem.type);
  read_value(parts[2].substr(0, 1), problem.trans_a);
  read_value(parts[2].substr(1), problem.trans_b);
  problem.out_type = problem.type;
  const auto apply_rest = [&] {
    for (size_t i = 4; i < parts.size(); ++i) read_difference(parts[i], problem);
  };
  // Twice: options such as the side decide the packed layout, which spelled-out strides then override.
  apply_rest();
  problem = packed(problem);
  apply_rest();

  problem = canonical(problem);
  if (const auto why = why_invalid(problem)) throw InputError(*why);
  return problem;
}

KernelWords words_for(const std::vector<KernelPtr>& kernels) {
  std::map<std::string_view, int> namesakes;
  for (const KernelPtr& kernel : kernels) ++namesakes[kernel->info.name];
  KernelWords words;
  for (const KernelPtr& kernel : kernels) {
    words[namesakes[kernel->info.name] == 1 ? kernel->info.name : long_word(*kernel)] = kernel;
  }
  return words;
}

std::string spell(const Solution& solution, const KernelWords& kernels) {
  std::string words = solution.plan;
  for (const auto& [role, kernel] : solution.kernels) {
    words += " " + (kernels.contains(kernel->info.name) ? kernel->info.name : long_word(*kernel));
  }
  return words + spell_differences(solution.settings, Settings{});
}

Solution read_solution(std::string_view words, const KernelWords& kernels) {
  const Words parts = split(words, ' ');
  Solution solution;
  for (const std::string_view word : parts) {
    if (solution.plan.empty()) {
      solution.plan = word;
    } else if (contains(word, "=")) {
      read_difference(word, solution.settings);
    } else if (const auto found = kernels.find(word); found != kernels.end()) {
      solution.kernels[found->second->info.role] = found->second;
    } else {
      reject(word, "a kernel from this device's kernel lines");
    }
  }
  if (solution.settings.splits < 1 || solution.settings.group < 1)
    reject(words, "splits and a group of 1 or more");
  if (solution.kernels.empty()) reject(words, "a plan and its kernels");
  return solution;
}

std::string spell(const Evidence& e) {
  const auto word = [](const std::string& text) { return text.empty() ? std::string(kNone) : text; };
  return fmt::format("{} {} {} {} {} {} {}", spell_number(e.time_us, 6), spell_number(e.spread, 3), e.samples,
                     spell_number(e.vendor_us, 6), spell_number(e.error, 3), word(e.date), word(e.search));
}

void read_evidence(std::string_view words, Evidence& evidence) {
  const Words parts = split(words, ' ');
  if (parts.size() != 7) reject(words, "the seven words of a winner's evidence");
  const auto text = [](std::string_view word) { return std::string(word == kNone ? "" : word); };
  evidence.time_us = read_number(parts[0]).value_or(0);
  evidence.spread = read_number(parts[1]).value_or(0);
  read_value(parts[2], evidence.samples);
  evidence.vendor_us = read_number(parts[3]);
  evidence.error = read_number(parts[4]);
  evidence.date = text(parts[5]);
  evidence.search = text(parts[6]);
}

}  // namespace gemmsmith::text
