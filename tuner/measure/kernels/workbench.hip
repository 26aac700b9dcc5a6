// Fills and inspects operands. Threads never synchronise, so the same text runs on every GPU and on the host.
#include "tuner/measure/kernels/patterns.h"
#include "tuner/measure/kernels/run.h"

DEVICE void add_atomically(u32* sum, u32 value) {
#if TARGET_SM && !defined(GEMMSMITH_EMULATED)
  atomicAdd(sum, value);
#else
  __atomic_fetch_add(sum, value, __ATOMIC_RELAXED);
#endif
}

DEVICE void fill(const Fill& task, const View& view, Run run) {
  double scale = task.amplitude;
  if (task.pattern == Pattern::softmax) {  // The run is the whole row.
    double total = 0;
    for (i64 column = run.begin; column < run.end; ++column) {
      total += value_at(task, view, {run.member, run.row, column}, false);
    }
    scale /= total;
  }
  for (int part = 0; part <= view.complex; ++part) {
    for (i64 column = run.begin; column < run.end; column += run.step) {
      const Place at{run.member, run.row, column};
      if (!is_stored(view, at)) continue;
      const u64 bits = task.pattern == Pattern::bytes
                           ? task.seed * 0x0101010101010101ull
                           : bits_of(view.format, scale * value_at(task, view, at, part));
      store_bits(view, index_of(view, at) + part, bits);
    }
  }
}

/// Anything but a small integer (NaN, a fraction, poison) becomes a number that no right element has.
DEVICE u32 as_integer(double value) {
  if (value > -0x1p29 && value < 0x1p29 && static_cast<int>(value) == value) return static_cast<int>(value);
  return 0x5BAD5EEDu;
}

DEVICE Checksum times(Checksum x, Checksum y) {
  return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

DEVICE Checksum weight_of(const Weigh& task, i64 member, i64 column) {
  if (task.weights != nullptr) return task.weights[member * task.weights_member_step + column];
  return {task.only_column < 0 || column == task.only_column ? scramble(column) | 1 : 0, 0};
}

DEVICE void weigh(const Weigh& task, const View& view, Run run) {
  Checksum sum{0, 0};
  for (i64 column = run.begin; column < run.end; column += run.step) {
    const Number value = read(view, {run.member, run.row, column});
    const Checksum element{as_integer(value.re), view.complex ? as_integer(value.im) : 0};
    const Checksum term = times(element, weight_of(task, run.member, column));
    sum = {sum.re + term.re, sum.im + term.im};
  }
  sum = times(task.factor, sum);
  Checksum& total = task.sums[run.member * view.rows + run.row];
  add_atomically(&total.re, sum.re);
  if (view.complex) add_atomically(&total.im, sum.im);
}

DEVICE void gather(const Gather& task, const View& view, const Walk& walk, Run run) {
  const i64 plane = walk.rows * walk.columns;
  double* row = task.values + run.member * (view.complex ? 2 : 1) * plane + run.row * walk.columns;
  for (i64 column = run.begin; column < run.end; column += run.step) {
    const i64 listed = task.columns == nullptr ? column : task.columns[column];
    const Number value = read(view, {task.members[run.member], task.rows[run.row], listed});
    row[column] = value.re;
    if (view.complex) row[plane + column] = value.im;
  }
}

DEVICE void scan(const Scan& task, Run run) {
  i64 found = -1;
#pragma unroll 8
  for (i64 index = run.begin; index < run.end; index += run.step) {
    found = task.words[index] == task.expected ? found : index;
  }
  if (found >= 0) *task.found = found;
}

DEVICE void work(const Task& task, u64 thread) {
  const Run run = run_of(task.walk, thread);
  if (run.member >= task.walk.members) return;
  switch (task.action) {
    case Task::Action::fill:
      return fill(task.fill, task.view, run);
    case Task::Action::weigh:
      return weigh(task.weigh, task.view, run);
    case Task::Action::gather:
      return gather(task.gather, task.view, task.walk, run);
    case Task::Action::scan:
      return scan(task.scan, run);
    case Task::Action::recompute:  // It has a kernel of its own, which most problems need not compile.
      return;
  }
}

// The task travels in the bytes of the usual argument.
#if TARGET_CPU
DEVICE void work_on_block(const Task& task, unsigned block) {
  for (int thread = 0; thread < Task::kThreads; ++thread) work(task, u64{block} * Task::kThreads + thread);
}

/// The commonest tasks get loops of their own, in which the compiler knows all but the sizes.
template <Task::Action kAction, Pattern kPattern = Pattern::uniform>
DEVICE bool work_if_plain(const Task& task, unsigned block) {
  constexpr bool kFills = kAction == Task::Action::fill;
  const View& view = task.view;
  if (task.action != kAction || view.format != Format::f32 || view.complex ||
      view.stored != View::Stored::whole)
    return false;
  if (kFills && (task.fill.pattern != kPattern || task.fill.cancelling.period != 1 ||
                 task.fill.amplitude != 1 || view.column_step != 1))
    return false;
  Task plain{kAction,
             task.walk,
             {view.data, view.rows, view.columns, view.members, view.row_step, kFills ? 1 : view.column_step,
              view.member_step},
             {}};
  plain.walk.lanes = 1;
  if constexpr (kFills) {
    plain.fill = {kPattern, task.fill.seed};
  } else {
    plain.weigh = task.weigh;
  }
  work_on_block(plain, block);
  return true;
}

HOST_KERNEL(const KernelArgs* args, unsigned block, char*) {
  const Task task = *reinterpret_cast<const Task*>(args);
  if (work_if_plain<Task::Action::fill, Pattern::uniform>(task, block)) return;
  if (work_if_plain<Task::Action::fill, Pattern::integers>(task, block)) return;
  if (!work_if_plain<Task::Action::weigh>(task, block)) work_on_block(task, block);
}
#else
KERNEL(Task::kThreads, 4)(ARGUMENT KernelArgs args) {
  work(*reinterpret_cast<const Task*>(&args), u64{block_index()} * Task::kThreads + thread_index());
}
#endif
