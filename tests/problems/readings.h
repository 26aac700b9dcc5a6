// Readings as text, which tests can compare and show.
#pragma once

#include <fmt/core.h>

#include <fstream>
#include <sstream>
#include <string>

#include "problems/logs/read_log.h"
#include "tests/support/folders.h"

namespace gemmsmith::test {

inline std::string sample(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(source_folder() / "tests/problems/samples" / name).rdbuf();
  return text.str();
}

/// A line for each problem, heaviest first.
inline std::string listing(const logs::Reading& reading) {
  std::string text;
  for (const auto& [p, calls, records, recorded] : reading.workload.entries) {
    text += fmt::format("{} ld {} {} {} {}", describe(p), p.lda, p.ldb, p.ldc, p.ldd);
    if (p.batch_kind == BatchKind::pointers) text += " pointers";
    if (p.stride_c != 0)
      text += fmt::format(" strides {} {} {} {}", p.stride_a, p.stride_b, p.stride_c, p.stride_d);
    text += fmt::format("{} x{}", p.beta_zero ? "" : " beta", calls);
    for (const RecordedSpeed& speed : recorded) text += fmt::format(" [{} {}]", speed.label, speed.gflops);
    text += '\n';
  }
  return text;
}

inline std::string listing(const std::string& log, const logs::Options& options = {}) {
  return listing(logs::read_text("log", log, options));
}

inline std::string notes(const std::string& log, const logs::Options& options = {}) {
  std::string text;
  for (const logs::Note& note : logs::read_text("log", log, options).notes) text += describe(note) + '\n';
  return text;
}

}  // namespace gemmsmith::test
