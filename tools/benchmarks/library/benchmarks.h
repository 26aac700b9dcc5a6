// Benchmarks of the library itself, on the first GPU, else the CPU. Each prints its figures.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "base/stopwatch.h"
#include "problems/types.h"

namespace gemmsmith {

/// Withholds ranges of N and K from a tuned database, and times the picks for them against their tuned
/// winners.
void measure_holdout(const std::string& database, Math math);

/// The host's time to open, select and run, beside cuBLAS's on an NVIDIA GPU.
void measure_overhead(const std::string& database);

/// The host's time that the drop-in adds to a call which it forwards to cuBLAS, with the database open.
void measure_forwarding(const std::string& database);

/// The value below which `share` of them lie.
double quantile(std::vector<double> values, double share);

/// The host's, for each of `calls`.
double time_us(const auto& action, int calls = 1) {
  const Stopwatch stopwatch;
  for (int i = 0; i < calls; ++i) action();
  return 1e6 * stopwatch.seconds() / calls;
}

inline void check_cublas(int status) {
  if (status != 0) throw Error("cuBLAS failed with status " + std::to_string(status));
}

}  // namespace gemmsmith
