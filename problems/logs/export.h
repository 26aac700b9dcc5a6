#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "problems/workload.h"

namespace gemmsmith::logs {

enum class ExportFormat : uint8_t { rocblas_yaml, rocblas_bench, csv };

constexpr Spellings<3> spellings(ExportFormat) { return {"rocblas-yaml", "rocblas-bench", "csv"}; }

/// In CSV, each series of recorded speeds is a column, named by this and its label.
constexpr std::string_view kSpeedColumn = "gflops:";

/// Text that reads back to the same problems and calls. Only CSV keeps recorded speeds.
std::string export_workload(const Workload& workload, ExportFormat format);

/// What of `workload` the format cannot hold, in a sentence each.
std::vector<std::string> export_warnings(const Workload& workload, ExportFormat format);

}  // namespace gemmsmith::logs
