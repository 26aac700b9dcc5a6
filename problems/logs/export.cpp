#include "problems/logs/export.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "problems/log_lines.h"

namespace gemmsmith::logs {
namespace {

std::vector<std::string> columns_of(const Workload& workload) {
  std::string names = "op type trans_a trans_b m n k batch lda ldb ldc";
  // Columns that would hold nothing but their defaults are left out.
  const auto add_if = [&](const char* more, bool (*needs)(const Problem&)) {
    if (std::ranges::any_of(workload.entries, needs, &WorkloadEntry::problem)) names.append(" ").append(more);
  };
  add_if("stride_a stride_b stride_c", [](const Problem& p) { return p.batch > 1 || p.groups > 1; });
  add_if("ldd stride_d", [](const Problem& p) { return !c_is_laid_out_as_d(p); });
  add_if("side uplo", [](const Problem& p) { return info_of(p.op).uses_uplo(); });
  add_if("diag", [](const Problem& p) { return info_of(p.op).uses_diag(); });
  add_if("out_type", [](const Problem& p) { return p.out_type != p.type; });
  add_if("type_b", [](const Problem& p) { return p.type_b.has_value(); });
  add_if("batch_kind", [](const Problem& p) { return p.batch_kind != BatchKind::strided; });
  add_if("compute", [](const Problem& p) { return p.compute != Compute::standard; });
  add_if("scale_a scale_b",
         [](const Problem& p) { return p.scale_a != Scale::none || p.scale_b != Scale::none; });
  add_if("bias", [](const Problem& p) { return p.bias; });
  add_if("activation", [](const Problem& p) { return p.activation != Activation::none; });
  add_if("aux", [](const Problem& p) { return p.aux; });
  add_if("gram", [](const Problem& p) { return p.gram; });
  add_if("groups", [](const Problem& p) { return p.groups != 0; });
  names += " beta calls";
  std::set<std::string> speeds;
  for (const WorkloadEntry& entry : workload.entries) {
    for (const RecordedSpeed& speed : entry.recorded) speeds.insert(std::string(kSpeedColumn) + speed.label);
  }
  std::vector<std::string> columns;
  for (const auto name : split(names, ' ')) columns.emplace_back(name);
  columns.insert(columns.end(), speeds.begin(), speeds.end());
  return columns;
}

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

std::string csv_of(const Workload& workload) {
  const std::vector<std::string> columns = columns_of(workload);
  std::string text;
  for (const std::string& column : columns) text += csv_cell(column) + ',';
  for (const WorkloadEntry& entry : workload.entries) {
    std::map<std::string, std::string> cells = fields_as_text(entry.problem);
    cells["beta"] = entry.problem.beta_zero ? "0" : "1";
    cells["calls"] = std::to_string(entry.calls);
    for (const auto& [label, gflops] : entry.recorded)
      cells[std::string(kSpeedColumn) + label] = fmt::format("{}", gflops);
    text.back() = '\n';
    for (const std::string& column : columns) text += cells[column] + ',';
  }
  text.back() = '\n';
  return text;
}

}  // namespace

std::string export_workload(const Workload& workload, ExportFormat format) {
  if (format == ExportFormat::csv) return csv_of(workload);
  const auto line_of = format == ExportFormat::rocblas_yaml ? profile_line : bench_line;
  std::string text;
  for (const WorkloadEntry& entry : workload.entries) text += line_of(entry.problem, entry.calls) + '\n';
  return text;
}

std::vector<std::string> export_warnings(const Workload& workload, ExportFormat format) {
  std::vector<std::string> warnings;
  if (format == ExportFormat::csv) return warnings;
  std::set<std::string> foreign;
  int64_t problems = 0;
  for (const WorkloadEntry& entry : workload.entries) {
    const std::vector<std::string> names = foreign_to_rocblas(entry.problem);
    foreign.insert(names.begin(), names.end());
    problems += names.empty() ? 0 : 1;
  }
  if (problems > 0) {
    warnings.push_back(fmt::format(
        "{} cannot hold {}, so rocblas-bench will not run {} as written; gemmsmith reads all back",
        name_of(format), join({foreign.begin(), foreign.end()}, ", "), counted(problems, "problem")));
  }
  if (std::ranges::any_of(workload.entries,
                          [](const WorkloadEntry& entry) { return !entry.recorded.empty(); }))
    warnings.push_back(fmt::format("{} cannot hold recorded speeds; csv can", name_of(format)));
  return warnings;
}

}  // namespace gemmsmith::logs
