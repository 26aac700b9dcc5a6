// The timings of an exhaustive search. A recording holds its kernels' records, and so outlives their
// families.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "problems/workload.h"
#include "solutiondb/device_info.h"
#include "solutiondb/solution.h"

namespace gemmsmith::test {

struct Recording {
  struct Timed {
    Solution solution;
    double time_us = 0;
  };
  struct Shape {
    int64_t calls = 1;
    std::vector<Timed> timings;

    [[nodiscard]] double best_us(Math math) const;
    /// 0 if the solution was not timed.
    [[nodiscard]] double time_us(const Solution& solution) const;
  };

  DeviceInfo device;
  std::map<Problem, Shape> shapes;

  [[nodiscard]] Workload workload() const;
};

/// The file is gzipped text, with an item on each line:
///
///   device JSON
///   kernel JSON                          numbered from 0
///   recipe PLAN KERNEL...                numbered from 0
///   shape CALLS JSON
///   RECIPE SPLITS GROUP LEAF TIME_US     of the last shape
void write_recording(const Recording& recording, const std::string& path);
Recording read_recording(const std::string& path);

}  // namespace gemmsmith::test
