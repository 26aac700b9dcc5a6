#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "problems/logs/reading.h"
#include "problems/logs/record.h"

namespace gemmsmith::logs {

/// What a record amounts to.
struct Outcome {
  const Dialect* dialect = nullptr;
  Problem problem;  ///< Canonical and valid, unless skipped.
  int64_t calls = 1;
  std::vector<RecordedSpeed> recorded;
  std::string_view skip;  ///< Why it is skipped, as a literal; empty if it counts.
  std::string skip_example;
  double unserved_flops = 0;
  std::vector<std::pair<Note::Kind, std::string>> notes;

  void assumed(std::string text) { notes.emplace_back(Note::Kind::assumed, std::move(text)); }
  void changed(std::string text) { notes.emplace_back(Note::Kind::changed, std::move(text)); }
};

/// Gives `record` its meaning, taking what it leaves out from `assumed`, else from its dialect.
/// Throws BadRecord.
Outcome interpret(Record record, const Record& assumed);

/// A step of `interpret`: the leading dimensions and strides, filled in and raised by the dialect's rules.
void read_layout(const Record& record, Outcome& outcome);

/// The fields of `--assume`. Throws InputError.
Record parse_assumptions(const std::vector<std::string>& lists);

}  // namespace gemmsmith::logs
