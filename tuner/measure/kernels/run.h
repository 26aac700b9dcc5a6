#pragma once

#include "tuner/measure/kernels/elements.h"

/// One thread's elements: part of a row.
struct Run {
  i64 member, row, begin, end, step;
};

/// A thread that has none gets a member past the last.
DEVICE Run run_of(const Walk& walk, u64 thread) {
  const u64 line = thread / walk.lanes;
  const u64 stretch = line / walk.rows;
  const i64 member = stretch / walk.stretches;
  const i64 first = (stretch - member * walk.stretches) * walk.lanes * walk.run;
  return {member, static_cast<i64>(line - stretch * walk.rows),
          first + static_cast<i64>(thread - line * walk.lanes),
          least(first + walk.lanes * walk.run, walk.columns), walk.lanes};
}
