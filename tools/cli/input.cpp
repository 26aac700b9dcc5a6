#include "tools/cli/input.h"

#include <fmt/core.h>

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

template <class Enum>
std::vector<Enum> parse_lists(const std::vector<std::string>& lists, std::string_view flag, auto parse) {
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

void drop_problems(std::vector<logs::Reading>& readings, auto unwanted) {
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

std::vector<std::string> Input::bench_arguments() const {
  std::vector<std::string> arguments;
  for (const auto& [flag, value] : bench_values) {
    if (!value.empty()) arguments.push_back(fmt::format("{}={}", flag, value));
  }
  for (const auto& [flag, is_on] : bench_switches) {
    if (is_on) arguments.push_back(flag);
  }
  return arguments;
}

bool Input::given() const { return !paths.empty() || !sizes.empty() || !bench_arguments().empty(); }

logs::Sweep Input::sweep() const {
  return {bench_arguments(), sizes, parse_lists<Op>(ops, "--op", from_name<Op>),
          parse_lists<Type>(types, "--type", logs::type_named)};
}

std::vector<logs::Reading> Input::read_all(bool trial) const {
  const logs::Options options{assume, columns, skip_bad_lines, logs::expand_tokens(tokens),
                              tensor_parallel.empty() ? 1 : positive_number(tensor_parallel, "--tp")};
  const logs::Sweep sweep = this->sweep();
  std::vector<logs::Reading> readings;
  if (trial)
    readings.push_back(
        logs::read_text("the recording", "rocblas-bench -f gemm -r f32_r -m 8 -n 8 -k 8\n", options));
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (trial && (path == "-" || std::filesystem::is_other(path, ignored))) continue;
    const bool is_pasted_program = path.ends_with("blas-bench") && !sweep.bench_arguments.empty();
    if (!is_pasted_program) readings.push_back(logs::read_log(path, options));
  }
  if (!readings.empty() && !sweep.bench_arguments.empty() && sizes.empty() && bench_values.at("-m").empty()) {
    throw InputError(fmt::format(
        "{} describes a problem of its own and does not apply to a log; use --op, --type or --assume",
        printable(split(sweep.bench_arguments[0], '=')[0])));
  }
  if (!sizes.empty() || !sweep.bench_arguments.empty()) readings.push_back(logs::read_sweep(sweep, options));
  const auto is_model = [](const logs::Reading& reading) {
    return reading.formats.contains(std::string(logs::kModelFormat));
  };
  if ((!tokens.empty() || !tensor_parallel.empty()) && std::ranges::none_of(readings, is_model))
    throw InputError("--tokens and --tp apply to a model's config.json, and the input has none");
  return readings;
}

void Input::check_before_recording() const {
  if (!top.empty()) positive_number(top, "--top");
  std::ignore = read_all(true);
}

std::vector<logs::Reading> Input::readings() const {
  if (!given()) {
    throw InputError(
        "no input: give a log, - for standard input, --size, or flags such as -m 512 -n 512 -k 512");
  }
  std::vector<logs::Reading> readings = read_all(false);
  for (logs::Reading& reading : readings) {
    if (!name.empty()) reading.workload.name = printable(name);
  }
  const logs::Sweep kinds = sweep();
  keep_kinds(readings, kinds.ops, kinds.types);
  if (!top.empty()) keep_heaviest(readings, positive_number(top, "--top"));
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
