#pragma once

#include <string>
#include <vector>

#include "problems/logs/functions.h"
#include "problems/logs/record.h"

namespace gemmsmith::logs {

/// What a record amounts to.
struct Interpretation {
  const Conventions* conventions = nullptr;
  Problem problem;  ///< Canonical and valid, unless skipped.
  int64_t calls = 1;
  std::vector<RecordedSpeed> recorded;
  Remarks remarks;
  double skipped_flops = 0;
};

/// Gives `record` its meaning, taking what it leaves out from `assumed`, else from its conventions.
/// It uses the record up. Throws BadRecord.
Interpretation interpret(Record& record, const Record& assumed);

// The steps of `interpret`, each of which fills in its part of `result.problem`.

/// The types, and the accuracy that the caller asked for.
void read_types(const Record& record, const Function& function, Interpretation& result);
/// Scales, bias, activation, and all else that only a GEMM has.
void read_epilogue(const Record& record, Interpretation& result);
/// The leading dimensions and strides, filled in and raised by the format's conventions. It comes last.
void read_layout(const Record& record, Interpretation& result);

/// The fields of `--assume`. Throws InputError.
Record parse_assumptions(const std::vector<std::string>& lists);

}  // namespace gemmsmith::logs
