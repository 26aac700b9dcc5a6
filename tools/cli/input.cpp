#include "tools/cli/input.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <algorithm>
#include <filesystem>
#include <set>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "problems/logs/range.h"
#include "problems/logs/values.h"

namespace gemmsmith::cli {
namespace {

// Those of rocblas-bench's flags that shape no problem are here too, so that a logged line can be pasted.
constexpr std::string_view kBenchValues =
    "-f,--function -r,--precision --a_type --b_type --c_type --d_type --compute_type -m,--sizem -n,--sizen "
    "-k,--sizek --lda --ldb --ldc --ldd --stride_a,--bsa --stride_b,--bsb --stride_c,--bsc --stride_d "
    "--batch_count,--batch --transposeA,--transA --transposeB,--transB --side --uplo --diag --alpha --alphai "
    "--beta --betai -i,--iters -j,--cold_iters --algo --solution_index --flags --initialization -v --api "
    "--workspace --workspace_size --math_mode --composite_compute_type --compute_type_gemm";
constexpr std::string_view kBenchSwitches =
    "--any_stride --bias_vector --atomics_allowed --atomics_not_allowed --outofplace --c_noalias_d --HMM "
    "--fortran --log_function_name --log_datatype";

template <class Enum, class Parse>
std::vector<Enum> parse_lists(const std::vector<std::string>& lists, std::string_view flag, Parse parse) {
  std::vector<Enum> values;
  for (const std::string& list : lists) {
    for (const auto word : split(list, ',')) {
      const std::optional<Enum> value = parse(lower(word));
      if (!value) {
        throw InputError(fmt::format("{} is {}, but must be one of {}", flag, in_quotes(word),
                                     join({kSpellings<Enum>.begin(), kSpellings<Enum>.end()}, ", ")));
      }
      if (std::ranges::count(values, *value) == 0) values.push_back(*value);
    }
  }
  return values;
}

/// Logs of one name, such as those of a job's ranks, are one workload.
std::vector<logs::Reading> merge_by_name(std::vector<logs::Reading> readings) {
  std::vector<logs::Reading> merged;
  for (logs::Reading& reading : readings) {
    const auto same = std::ranges::find_if(
        merged, [&](const auto& other) { return other.workload.name == reading.workload.name; });
    if (same == merged.end()) {
      merged.push_back(std::move(reading));
    } else {
      *same = logs::merge({*same, reading});
    }
  }
  return merged;
}

template <class Predicate>
void drop_problems(std::vector<logs::Reading>& readings, Predicate unwanted) {
  for (logs::Reading& reading : readings) {
    std::erase_if(reading.workload.entries,
                  [&](const WorkloadEntry& entry) { return unwanted(entry.problem); });
  }
}

void keep_kinds(std::vector<logs::Reading>& readings, const std::vector<Op>& ops,
                const std::vector<Type>& types) {
  std::set<std::string> present;
  bool any_left = false;
  drop_problems(readings, [&](const Problem& problem) {
    present.insert(fmt::format("{} {}", name_of(problem.op), name_of(problem.type)));
    const bool wanted = (ops.empty() || std::ranges::count(ops, problem.op) > 0) &&
                        (types.empty() || std::ranges::count(types, problem.type) > 0);
    any_left = any_left || wanted;
    return !wanted;
  });
  if (any_left) return;
  throw InputError("--op and --type leave no problem; the input has " +
                   join({present.begin(), present.end()}, ", "));
}

void keep_heaviest(std::vector<logs::Reading>& readings, int64_t count) {
  std::set<Problem> heaviest;
  for (const WorkloadEntry& entry : logs::merge(readings).workload.entries) {
    if (std::ssize(heaviest) < count) heaviest.insert(entry.problem);
  }
  drop_problems(readings, [&](const Problem& problem) { return !heaviest.contains(problem); });
}

void print_notes(const logs::Reading& reading) {
  for (const logs::Note& note : reading.notes) fmt::print(stderr, "{}\n", describe(note));
}

}  // namespace

int64_t positive_number(const std::string& text, std::string_view flag) {
  const int64_t number = to_integer(text).value_or(0);
  if (number > 0) return number;
  throw InputError(fmt::format("{} is {}, but must be a whole number above 0", flag, in_quotes(text)));
}

Input::Input(Command& command) {
  CLI::App& app = command.app;
  app.add_option("INPUT", paths_, "Logs in any format, or a model's config.json; - is standard input")
      ->type_name("");
  const auto add = [&](const char* name, auto& value, const char* help) {
    // One value each time, so that a repeatable flag cannot swallow INPUT.
    app.add_option(name, value, help)->allow_extra_args(false)->group("Input");
  };
  add("--size", sizes_, "Sweep m, n and k together over sizes such as 512..8192..512 or 64,100");
  add("--op", ops_, "Only these operations, such as gemm,trsm");
  add("--type", types_, "Only these types, such as f16,bf16");
  add("--top", top_, "Only this many of the problems that take the most time");
  add("--tokens", tokens_, "For a model: the tokens of a step, such as 1,8,64 or 1..4096");
  add("--tp", tensor_parallel_, "For a model: among how many GPUs each layer is split");
  add("--name", name_, "The workload's name, in place of its log's");
  add("--assume", assume_, "What a log leaves out, such as type=f64,trans=TN");
  add("--columns", columns_, "The columns of a table with no header, such as m,n,batch,k");
  app.add_flag("--skip-bad-lines", skip_bad_lines_, "Skip damaged records, and count them")->group("Input");
  // An empty group keeps these out of the help.
  for (const auto names : split(kBenchValues, ' '))
    app.add_option(std::string(names), bench_values_[std::string(split(names, ',')[0])])->group("");
  for (const auto name : split(kBenchSwitches, ' '))
    app.add_flag(std::string(name), bench_switches_[std::string(name)])->group("");
  app.footer(
      "In place of a log, rocblas-bench's own flags give one problem, such as\n"
      "  -f gemm -r f32_r --transposeA T -m 1024 -n 96 -k 4096\n"
      "Leading dimensions and strides that are left out mean packed.\n\n" +
      app.get_footer());
}

std::vector<std::string> Input::bench_arguments() const {
  std::vector<std::string> arguments;
  for (const auto& [flag, value] : bench_values_) {
    if (!value.empty()) arguments.push_back(fmt::format("{}={}", flag, value));
  }
  for (const auto& [flag, is_on] : bench_switches_) {
    if (is_on) arguments.push_back(flag);
  }
  return arguments;
}

bool Input::given() const { return !paths_.empty() || !sizes_.empty() || !bench_arguments().empty(); }

logs::Sweep Input::sweep() const {
  return {bench_arguments(), sizes_, parse_lists<Op>(ops_, "--op", from_name<Op>),
          parse_lists<Type>(types_, "--type", logs::type_named)};
}

std::vector<logs::Reading> Input::read_all(bool trial) const {
  const logs::Options options{assume_, columns_, skip_bad_lines_, logs::expand_tokens(tokens_),
                              tensor_parallel_.empty() ? 1 : positive_number(tensor_parallel_, "--tp")};
  const logs::Sweep sweep = this->sweep();
  std::vector<logs::Reading> readings;
  if (trial)
    readings.push_back(
        logs::read_text("the recording", "rocblas-bench -f gemm -r f32_r -m 8 -n 8 -k 8\n", options));
  for (const std::string& path : paths_) {
    std::error_code ignored;
    if (trial && (path == "-" || std::filesystem::is_other(path, ignored))) continue;
    const bool is_pasted_program = path.ends_with("blas-bench") && !sweep.bench_arguments.empty();
    if (!is_pasted_program) readings.push_back(logs::read_log(path, options));
  }
  if (!readings.empty() && !sweep.bench_arguments.empty() && sizes_.empty() &&
      bench_values_.at("-m").empty()) {
    throw InputError(fmt::format(
        "{} describes a problem of its own and does not apply to a log; use --op, --type or --assume",
        printable(split(sweep.bench_arguments[0], '=')[0])));
  }
  if (!sizes_.empty() || !sweep.bench_arguments.empty()) readings.push_back(logs::read_sweep(sweep, options));
  const auto is_model = [](const logs::Reading& reading) {
    return reading.formats.contains(std::string(logs::kModelFormat));
  };
  if ((!tokens_.empty() || !tensor_parallel_.empty()) && std::ranges::none_of(readings, is_model))
    throw InputError("--tokens and --tp apply to a model's config.json, and the input has none");
  return readings;
}

void Input::check_before_recording() const {
  if (!top_.empty()) positive_number(top_, "--top");
  std::ignore = read_all(true);
}

std::vector<logs::Reading> Input::readings() const {
  if (!given()) {
    throw InputError(
        "no input: give a log, - for standard input, --size, or flags such as -m 512 -n 512 -k 512");
  }
  std::vector<logs::Reading> readings = read_all(false);
  for (logs::Reading& reading : readings) {
    if (!name_.empty()) reading.workload.name = printable(name_);
  }
  const logs::Sweep kinds = sweep();
  keep_kinds(readings, kinds.ops, kinds.types);
  if (!top_.empty()) keep_heaviest(readings, positive_number(top_, "--top"));
  return merge_by_name(std::move(readings));
}

std::vector<Workload> Input::workloads() const {
  std::vector<Workload> workloads;
  for (logs::Reading& reading : readings()) {
    print_notes(reading);
    if (!reading.workload.entries.empty()) workloads.push_back(std::move(reading.workload));
  }
  return workloads;
}

Workload Input::merged() const {
  logs::Reading all = logs::merge(readings());
  print_notes(all);
  return std::move(all.workload);
}

std::vector<Workload> only_supported(std::vector<Workload> workloads, decltype(why_unsupported) why_not) {
  for (Workload& workload : workloads) {
    std::map<std::string, int64_t> skipped;
    std::erase_if(workload.entries, [&](const WorkloadEntry& entry) {
      const auto why = why_not(entry.problem);
      if (why) ++skipped[*why];
      return why.has_value();
    });
    for (const auto& [why, count] : skipped) {
      fmt::print(stderr, "{}: skipped {}: {}\n", printable(workload.name), counted(count, "problem"), why);
    }
  }
  std::erase_if(workloads, [](const Workload& workload) { return workload.entries.empty(); });
  if (workloads.empty())
    throw InputError("no problem of the input has kernels; `gemmsmith inspect` lists the problems");
  return workloads;
}

}  // namespace gemmsmith::cli
