#pragma once

#include <span>
#include <string>

#include "problems/logs/record.h"

namespace gemmsmith::logs {

/// The record that the arguments of rocblas-bench, hipblas-bench or hipblaslt-bench give. Throws BadRecord.
Record read_bench_arguments(std::span<const std::string> words, const Dialect& dialect);

}  // namespace gemmsmith::logs
