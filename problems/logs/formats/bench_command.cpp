// Commands of rocblas-bench, hipblas-bench and hipblaslt-bench: bench logs, and scripts, which are never run.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "problems/logs/formats.h"

namespace gemmsmith::logs {
namespace {

constexpr Conventions kRocblas{.name = "rocblas-bench commands",
                               .layer = {"rocBLAS", 2},
                               .size = 128,
                               .ld = 128,
                               .stride = 16384,
                               .raises = Conventions::Raises::output_strides,
                               .rocblas_functions = true,
                               .iters_are_calls = true,
                               .types_fall_back = true,
                               .open_ended = true};
constexpr Conventions kHipblas = [] {
  Conventions conventions = kRocblas;
  conventions.name = "hipblas-bench commands";
  conventions.layer = {};
  return conventions;
}();
constexpr Conventions kHipblasLt{.name = "hipblaslt-bench commands",
                                 .layer = {"hipBLASLt", 2},
                                 .type = Type::f16,
                                 .size = 128,
                                 .raises = Conventions::Raises::all_strides,
                                 .iters_are_calls = true,
                                 .types_fall_back = true,
                                 .open_ended = true};

constexpr std::string_view kShellVariables = "shell variables";

using Command = std::vector<std::string>;

bool is_flag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' &&
         (word[1] == '-' || std::isalpha(static_cast<unsigned char>(word[1])) != 0) && !to_real(word);
}

bool has_variable(std::string_view word) { return word.find_first_of("$`") != word.npos; }

std::optional<Meaning> meaning_of_flag(std::string_view flag) {
  if (flag == "-f") return Meaning{Field::function};
  if (flag == "-r") return Meaning{Field::type};
  if (flag == "-i") return Meaning{Field::iters};
  return meaning_of(trim(flag, "-"));
}

bool may_be_switch(Field field) {
  using enum Field;
  return std::ranges::count(std::array{any_stride, bias, fast_accum, scale_a, scale_b, gram, gradient, aux},
                            field) > 0;
}

/// The commands of a shell line, each as its words, without quotes, redirections or a comment.
std::vector<Command> commands_of(std::string_view line) {
  std::vector<Command> commands(1);
  std::string word;
  bool redirected = false;
  const auto end_word = [&] {
    if (!word.empty() && !redirected) commands.back().push_back(word);
    word.clear();
  };
  int depth = 0;  // Inside $(...).
  for (const char letter : line) {
    if (letter == '#' && word.empty()) break;
    if (letter == '(' && (depth > 0 || word.ends_with('$'))) ++depth;
    if (depth > 0) {
      word += letter;
      if (letter == ')') --depth;
    } else if (letter == ' ' || letter == '\t') {
      end_word();
    } else if (letter == '>' || letter == '<') {
      if (word.size() == 1 && commands.back().size() > 1 && !is_flag(commands.back().back()))
        word.clear();  // As in 2>.
      end_word();
      redirected = true;
    } else if (letter == ';' || letter == '|' || letter == '&' || letter == ')') {
      end_word();
      commands.emplace_back();
      redirected = false;
    } else if (letter != '"' && letter != '\'') {
      word += letter;
    }
  }
  end_word();
  return commands;
}

const Conventions* conventions_of_program(std::string_view word) {
  if (word.ends_with(".exe")) word.remove_suffix(4);
  if (word.ends_with("rocblas-bench")) return &kRocblas;
  if (word.ends_with("hipblas-bench") || word.ends_with("hipblas_v2-bench")) return &kHipblas;
  return word.ends_with("hipblaslt-bench") ? &kHipblasLt : nullptr;
}

/// For a program that is named by a variable.
const Conventions* conventions_of_flags(std::span<const std::string> words) {
  const auto has = [&](const char* flag) { return std::ranges::count(words, flag) > 0; };
  if (has("--transA") || has("--api_method") || has("matmul")) return &kHipblasLt;
  return has("--transposeA") || has("--sizem") || (has("-m") && has("-n")) ? &kRocblas : nullptr;
}

std::optional<Record> read_command(const Command& command) {
  const auto is_program = [](const std::string& word) { return conventions_of_program(word) != nullptr; };
  auto program = std::ranges::find_if(command, is_program);
  const bool is_named = program != command.end();
  if (!is_named) program = std::ranges::find_if(command, has_variable);
  if (program == command.end() || contains(*program, "=") || command[0] == "echo" || command[0] == "printf")
    return {};
  const std::span arguments(program + 1, command.end());
  if (arguments.empty() || !(is_flag(arguments[0]) || has_variable(arguments[0]))) return {};
  const Conventions* conventions =
      is_named ? conventions_of_program(*program) : conventions_of_flags(arguments);
  if (conventions == nullptr) return {};
  if (std::ranges::count(arguments, "--grouped_gemm") > 0) {  // Its flags hold several problems at once.
    Record grouped(*conventions);
    grouped.remarks.skip(kGroupedProducts);
    return grouped;
  }
  Record record = read_bench_arguments(arguments, *conventions);
  if (record.remarks.skipped() || record.has(Field::function)) return record;
  if (conventions == &kHipblasLt && record.has(Field::m)) {
    record.set(Field::function, "matmul");
  } else if (!record.has(Field::m)) {
    record.remarks.skip("commands that give no problem");
  } else if (!is_named) {
    record.remarks.skip(kShellVariables);
  }
  return record;
}

std::string_view find(std::string_view line) {
  const size_t name = line.find("-bench");
  if (name == line.npos) {
    const bool may_call_variable = contains(line, "$") && contains(line, " -");
    return may_call_variable ? line : "";
  }
  const size_t start = line.find_last_of(" \t:]>(", name) + 1;
  const std::string_view before = line.substr(0, start);
  const bool is_shell = contains(before, "$") || contains(before, " # ") || before.starts_with("echo ") ||
                        before.starts_with("printf ");
  const bool is_prompt_or_capture = contains(before, "$ ") || before.ends_with("$(");
  return is_shell && !is_prompt_or_capture ? line : line.substr(start);
}

void read(std::string_view text, const RecordSink& take) {
  for (const Command& command : commands_of(text)) {
    if (auto record = read_command(command)) take(std::move(*record));
  }
}

}  // namespace

Record read_bench_arguments(std::span<const std::string> words, const Conventions& conventions) {
  Record record(conventions);
  std::string_view stray_variable;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (!is_flag(word)) {
      if (!has_variable(word)) throw BadRecord(fmt::format("{} stands where a flag should", in_quotes(word)));
      stray_variable = word;
      continue;
    }
    const bool is_joined =
        word.size() > 2 && contains("mnk", word.substr(1, 1)) && to_integer(word.substr(2));
    const std::string_view flag = word.substr(0, is_joined ? 2 : word.find('='));
    std::string_view value = trim(word.substr(flag.size()), "=");
    if (value.empty() && i + 1 < words.size() && !is_flag(words[i + 1])) value = words[++i];
    const auto meaning = meaning_of_flag(flag);
    const auto field = meaning.value_or(Meaning{}).field;
    if (field && has_variable(value)) {
      if (field != Field::iters) record.remarks.skip(kShellVariables, value);
    } else if (!value.empty() || !field || may_be_switch(*field)) {
      record.set_named(flag, value.empty() ? "true" : value, meaning);
    } else if (!may_be_blank(*field)) {
      throw BadRecord(printable(flag) + " has no value");
    }
  }
  // Beside a whole problem, a variable is taken for extra options; otherwise it may hold the problem.
  const bool is_whole =
      record.has(Field::m) && record.has(Field::n) && (record.has(Field::k) || record.has(Field::side));
  if (!stray_variable.empty() && !is_whole) record.remarks.skip(kShellVariables, stray_variable);
  return record;
}

const LineFormat kBenchCommand = {find, read};

}  // namespace gemmsmith::logs
