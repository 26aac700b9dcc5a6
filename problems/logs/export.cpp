#include "problems/logs/export.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/text.h"
#include "problems/log_lines.h"

namespace gemmsmith::logs {
namespace {

struct Column {
  std::string name;
  std::function<std::string(const WorkloadEntry&)> cell;
};

template <class Value>
Column column(const char* name, Value Problem::*field) {
  return {name, [field](const WorkloadEntry& entry) {
            if constexpr (std::is_enum_v<Value>) {
              return std::string(name_of(entry.problem.*field));
            } else {
              return std::to_string(entry.problem.*field);
            }
          }};
}

/// Columns that would hold nothing but their defaults are left out.
std::vector<Column> problem_columns(const Workload& workload) {
  std::vector<Column> columns = {column("op", &Problem::op),
                                 column("type", &Problem::type),
                                 column("trans_a", &Problem::trans_a),
                                 column("trans_b", &Problem::trans_b),
                                 column("m", &Problem::m),
                                 column("n", &Problem::n),
                                 column("k", &Problem::k),
                                 column("batch", &Problem::batch),
                                 column("lda", &Problem::lda),
                                 column("ldb", &Problem::ldb),
                                 column("ldc", &Problem::ldc)};
  const auto add_if = [&](bool (*needs)(const Problem&), std::initializer_list<Column> more) {
    if (std::ranges::any_of(workload.entries, needs, &WorkloadEntry::problem))
      columns.insert(columns.end(), more);
  };
  add_if([](const Problem& p) { return p.batch > 1; },
         {column("stride_a", &Problem::stride_a), column("stride_b", &Problem::stride_b),
          column("stride_c", &Problem::stride_c)});
  add_if([](const Problem& p) { return p.ldd != p.ldc || p.stride_d != p.stride_c; },
         {column("ldd", &Problem::ldd), column("stride_d", &Problem::stride_d)});
  add_if([](const Problem& p) { return p.op != Op::gemm; },
         {column("side", &Problem::side), column("uplo", &Problem::uplo)});
  add_if([](const Problem& p) { return p.op == Op::trsm; }, {column("diag", &Problem::diag)});
  add_if([](const Problem& p) { return p.out_type != p.type; }, {column("out_type", &Problem::out_type)});
  add_if([](const Problem& p) { return p.batch_kind != BatchKind::strided; },
         {column("batch_kind", &Problem::batch_kind)});
  add_if([](const Problem& p) { return p.bias; }, {column("bias", &Problem::bias)});
  columns.push_back({"beta", [](const WorkloadEntry& entry) { return entry.problem.beta_zero ? "0" : "1"; }});
  columns.push_back({"calls", [](const WorkloadEntry& entry) { return std::to_string(entry.calls); }});
  return columns;
}

void add_speed_columns(const Workload& workload, std::vector<Column>& columns) {
  std::set<std::string> labels;
  for (const WorkloadEntry& entry : workload.entries) {
    for (const RecordedSpeed& speed : entry.recorded) labels.insert(speed.label);
  }
  for (const std::string& label : labels) {
    columns.push_back({csv_cell(std::string(kSpeedColumn) + label), [label](const WorkloadEntry& entry) {
                         const auto speed = std::ranges::find(entry.recorded, label, &RecordedSpeed::label);
                         return speed == entry.recorded.end() ? "" : fmt::format("{}", speed->gflops);
                       }});
  }
}

std::string csv_of(const Workload& workload) {
  std::vector<Column> columns = problem_columns(workload);
  add_speed_columns(workload, columns);
  std::string text;
  for (const Column& column : columns) text += column.name + ',';
  text.back() = '\n';
  for (const WorkloadEntry& entry : workload.entries) {
    for (const Column& column : columns) text += column.cell(entry) + ',';
    text.back() = '\n';
  }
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

}  // namespace gemmsmith::logs
