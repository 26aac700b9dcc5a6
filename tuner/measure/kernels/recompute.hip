// Checks each output of an activation, which no checksum can: see Recomputation.
#include "tuner/measure/kernels/patterns.h"
#include "tuner/measure/kernels/run.h"

/// The inverse of `cancelling_integer`: it visits the terms that survive in this column.
DEVICE double sum_at(const Recomputation& how, Place at) {
  const i64 depth = how.left.columns, distance = how.cancelling.distance, period = how.cancelling.period;
  const i64 end_of_pairs = distance == 0 ? depth : 2 * distance;
  const i64 first_kept = distance + (-(distance + scramble(how.first_column + at.column)) & (period - 1));
  double sum = 0;
  for (i64 k = least(first_kept, end_of_pairs); k < depth; k = most(k + 1, least(k + period, end_of_pairs))) {
    double right = read_real(how.right, {at.member, k, at.column});
    if (distance != 0 && k < end_of_pairs)
      right += read_real(how.right, {at.member, k - distance, at.column});
    sum += read_real(how.left, {at.member, at.row, k}) * right;
  }
  return sum;
}

DEVICE double before_activation(const Recomputation& how, Place at) {
  double value = how.alpha * sum_at(how, at);
  if (how.c.data != nullptr) value += how.beta * read_real(how.c, at);
  if (how.bias.data != nullptr) value += read_real(how.bias, at);
  return value;
}

DEVICE double activated(const Recomputation& how, double x) {
  constexpr int kReach = Recomputation::kReach;
  if (!how.activates || x > kReach) return x;
  return how.activated[kReach + static_cast<int>(most<double>(x, -kReach))];
}

DEVICE double size_of(double x) { return x < 0 ? -x : x; }

DEVICE void recompute(const Recompute& task, Place at) {
  const Recomputation& how = *task.how;
  const auto report = [&](i64 row, bool of_aux) {
    *task.found = 2 * ((at.member * how.result.columns + at.column) * how.left.rows + row) + of_aux;
  };
  double expected = 1, argument = 1;
#pragma unroll 1
  for (int half = 0; half <= how.gated; ++half) {
    const Place source{at.member, at.row + half * how.result.rows, at.column};
    const double value = before_activation(how, source);
    if (how.aux.data != nullptr && read_real(how.aux, source) != value) report(source.row, true);
    expected *= half == 0 ? activated(how, value) : value;
    argument *= value;
  }
  const double bound = how.slack * size_of(argument) + how.roundoff * size_of(expected);
  if (!(size_of(read_real(how.result, at) - expected) <= bound)) report(at.row, false);
}

/// The walk is over the result's transpose, so that neighbouring threads take neighbouring rows.
DEVICE void work(const Task& task, u64 thread) {
  const Run run = run_of(task.walk, thread);
  if (run.member >= task.walk.members) return;
  for (i64 row = run.begin; row < run.end; row += run.step)
    recompute(task.recompute, {run.member, row, run.row});
}

#if TARGET_CPU
HOST_KERNEL(const KernelArgs* args, unsigned block, char*) {
  const Task task = *reinterpret_cast<const Task*>(args);
  for (int thread = 0; thread < Task::kThreads; ++thread) work(task, u64{block} * Task::kThreads + thread);
}
#else
KERNEL(Task::kThreads, 2)(ARGUMENT KernelArgs args) {
  work(*reinterpret_cast<const Task*>(&args), u64{block_index()} * Task::kThreads + thread_index());
}
#endif
