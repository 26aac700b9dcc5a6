// What reading a log gives: its workload, and an account of all that was not taken as written.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "problems/workload.h"

namespace gemmsmith::logs {

/// Something that was not taken exactly as written.
struct Note {
  enum class Kind : uint8_t { warning, skipped, changed, assumed, ignored };

  Kind kind = Kind::warning;
  std::string text;
  std::string source;      ///< The file.
  int64_t first_line = 0;  ///< 0 where there are no lines.
  int64_t records = 0;
  std::set<std::string> examples;  ///< A few of the functions, types or faults meant.
};

constexpr Spellings<5> spellings(Note::Kind) {
  return {"warning", "skipped", "changed", "assumed", "ignored"};
}

/// Such as "app.log:7".
std::string place_of(const std::string& source, int64_t line);

/// Such as "skipped 2 records: other functions (gemv)".
std::string summary_of(const Note& note);
/// Its place, then its summary.
std::string describe(const Note& note);

struct Reading {
  Workload workload;
  std::set<std::string> formats;
  int64_t records = 0;      ///< That went into the workload.
  int64_t other_lines = 0;  ///< That hold no record: comments, headers, a program's own output.
  /// Of all that was read, however the workload is narrowed later.
  struct Work {
    double flops = 0, roofline_us = 0;
    double unsupported_flops = 0;  ///< The part of `flops` that has no kernels.
    double skipped_flops = 0;      ///< Beside `flops`: of skipped records whose routine and sizes are known.
  } work;
  std::vector<Note> notes;
};

/// Several readings as one, with the calls of equal problems added up.
Reading merge(std::vector<Reading> readings);

}  // namespace gemmsmith::logs
