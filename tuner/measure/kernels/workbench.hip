// Fills and inspects operands. Threads never meet, so the same text runs on every GPU and on the host.
#include "tuner/measure/kernels/patterns.h"

/// One thread's elements: part of a row.
struct Run {
  i64 member, row, begin, end, step;
};

DEVICE void add_atomically(u32* sum, u32 value) {
#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
  atomicAdd(sum, value);
#else
  __atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
#endif
}

DEVICE void fill(const Fill& job, const View& view, Run run) {
  double scale = 1;
  if (job.pattern == Pattern::softmax) {  // The run is the whole row.
    double total = 0;
    for (i64 column = run.begin; column < run.end; ++column) {
      total += value_at(job, view, {run.member, run.row, column}, false);
    }
    scale = 1 / total;
  }
  for (int part = 0; part <= view.complex; ++part) {
    for (i64 column = run.begin; column < run.end; column += run.step) {
      const Place at{run.member, run.row, column};
      if (!is_stored(view, at)) continue;
      const u64 bits = job.pattern == Pattern::bytes
                           ? job.seed * 0x0101010101010101ull
                           : bits_of(view.format, scale * value_at(job, view, at, part));
      store_bits(view, index_of(view, at) + part, bits);
    }
  }
}

/// Whatever is no modest integer (NaN, a fraction, poison) becomes a number that no right element has.
DEVICE u32 as_integer(double value) {
  if (value > -0x1p29 && value < 0x1p29 && static_cast<int>(value) == value) return static_cast<int>(value);
  return 0x5BAD5EEDu;
}

DEVICE Checksum times(Checksum x, Checksum y) {
  return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

DEVICE Checksum weight_of(const Weigh& job, i64 member, i64 column) {
  if (job.weights != nullptr) return job.weights[member * job.weights_member_step + column];
  return {job.only_column < 0 || column == job.only_column ? scramble(column) | 1 : 0, 0};
}

DEVICE void weigh(const Weigh& job, const View& view, Run run) {
  Checksum sum{0, 0};
  for (i64 column = run.begin; column < run.end; column += run.step) {
    const Number value = read(view, {run.member, run.row, column});
    const Checksum element{as_integer(value.re), view.complex ? as_integer(value.im) : 0};
    const Checksum term = times(element, weight_of(job, run.member, column));
    sum = {sum.re + term.re, sum.im + term.im};
  }
  sum = times(job.factor, sum);
  Checksum& total = job.sums[run.member * view.rows + run.row];
  add_atomically(&total.re, sum.re);
  if (view.complex) add_atomically(&total.im, sum.im);
}

DEVICE void gather(const Gather& job, const View& view, const Walk& walk, Run run) {
  const i64 plane = walk.rows * walk.columns;
  double* row = job.values + run.member * (view.complex ? 2 : 1) * plane + run.row * walk.columns;
  for (i64 column = run.begin; column < run.end; column += run.step) {
    const i64 listed = job.columns == nullptr ? column : job.columns[column];
    const Number value = read(view, {job.members[run.member], job.rows[run.row], listed});
    row[column] = value.re;
    if (view.complex) row[plane + column] = value.im;
  }
}

DEVICE void scan(const Scan& job, Run run) {
  i64 found = -1;
#pragma unroll 8
  for (i64 index = run.begin; index < run.end; index += run.step) {
    found = job.words[index] == job.expected ? found : index;
  }
  if (found >= 0) *job.found = found;
}

DEVICE void work(const Job& job, u64 thread) {
  const Walk& walk = job.walk;
  const u64 line = thread / walk.lanes;
  const u64 stretch = line / walk.rows;
  const i64 member = stretch / walk.stretches;
  if (member >= walk.members) return;
  const i64 first = (stretch - member * walk.stretches) * walk.lanes * walk.run;
  const Run run{member, static_cast<i64>(line - stretch * walk.rows),
                first + static_cast<i64>(thread - line * walk.lanes),
                least(first + walk.lanes * walk.run, walk.columns), walk.lanes};
  switch (job.action) {
    case Job::Action::fill:
      return fill(job.fill, job.view, run);
    case Job::Action::weigh:
      return weigh(job.weigh, job.view, run);
    case Job::Action::gather:
      return gather(job.gather, job.view, walk, run);
    case Job::Action::scan:
      return scan(job.scan, run);
  }
}

// The job travels in the bytes of the usual argument.
#if TARGET_CPU
DEVICE void work_on_block(const Job& job, unsigned block) {
  for (int thread = 0; thread < Job::kThreads; ++thread) work(job, u64{block} * Job::kThreads + thread);
}

/// The commonest jobs get loops of their own, in which the compiler knows all but the sizes.
template <Job::Action kAction, Pattern kPattern = Pattern::uniform>
DEVICE bool work_if_plain(const Job& job, unsigned block) {
  constexpr bool kFills = kAction == Job::Action::fill;
  const View& view = job.view;
  if (job.action != kAction || view.format != Format::single || view.complex ||
      view.stored != View::Stored::whole)
    return false;
  if (kFills && (job.fill.pattern != kPattern || job.fill.cancelling.period != 1 || view.column_step != 1))
    return false;
  Job plain{kAction,
            job.walk,
            {view.data, view.rows, view.columns, view.members, view.row_step, kFills ? 1 : view.column_step,
             view.member_step},
            {}};
  plain.walk.lanes = 1;
  if constexpr (kFills) {
    plain.fill = {kPattern, job.fill.seed};
  } else {
    plain.weigh = job.weigh;
  }
  work_on_block(plain, block);
  return true;
}

HOST_KERNEL(const KernelArgs* args, unsigned block, char*) {
  const Job job = *reinterpret_cast<const Job*>(args);
  if (work_if_plain<Job::Action::fill, Pattern::uniform>(job, block)) return;
  if (work_if_plain<Job::Action::fill, Pattern::integers>(job, block)) return;
  if (!work_if_plain<Job::Action::weigh>(job, block)) work_on_block(job, block);
}
#else
KERNEL(Job::kThreads, 4)(ARGUMENT KernelArgs args) {
  work(*reinterpret_cast<const Job*>(&args), u64{block_index()} * Job::kThreads + thread_index());
}
#endif
