// A problem as a line of rocBLAS's logs. The readers take each back to the same problem and calls.
// What rocBLAS lacks is written under our own names, and a bias under hipBLASLt's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "problems/problem.h"

namespace gemmsmith {

/// A profile line, which `rocblas-bench --yaml` also takes. `problem` is canonical. No newline ends it.
std::string profile_line(const Problem& problem, int64_t calls);

/// A rocblas-bench command, with the calls as its `-i`. `problem` is canonical. No newline ends it.
std::string bench_line(const Problem& problem, int64_t calls);

/// The arguments in those lines that rocblas-bench does not take.
std::vector<std::string> foreign_to_rocblas(const Problem& problem);

}  // namespace gemmsmith
