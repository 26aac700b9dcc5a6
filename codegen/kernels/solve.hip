// Solves with a triangle of up to ORDER rows. Each block keeps a strip of right-hand sides in shared memory,
// and its waves take panels of 16 rows in turn. In each step one wave finishes its panel by substitution,
// while the others subtract solved panels from theirs. Nothing is inverted but the diagonal.
#include "codegen/kernels/common/schedule.h"
#include "codegen/kernels/solve/staging.h"
#include "codegen/kernels/solve/update.h"

/// AMD's compiler would make all the reads of an unrolled loop first, and spill them.
DEVICE void limit_early_reads([[maybe_unused]] int turn, [[maybe_unused]] auto& results) {
#if TARGET_GFX && !defined(GEMMSMITH_EMULATED)
  if (turn % (32 / sizeof(In)) == 0) finish_computing(results);
#endif
}

/// A wave's panel of the strip, in registers.
class Panel {
 public:
  DEVICE Panel(const System& system, Staged& staged, int index)
      : system_(system), staged_(staged), index_(index) {}

  DEVICE void begin() {
#pragma unroll
    for (int i = 0; i < Update::kFromL; ++i) {
      // Rows past the end repeat the last one, and are never stored.
      const int row = least<int>(index_ * kPanel + Update::l_row(lane_, i), system_.order - 1);
      next_l_[i] = &system_.l(row, Update::k(lane_));
    }
    fetch_next();
    for_each_sum([&](In& sum, In& staged) { sum = system_.alpha * staged; });
  }

  /// Subtracts more of the first `solved` panels, at a pace that leaves only one for the wave's own step.
  DEVICE void catch_up(int solved) {
    const int pace = most<u32>((index_ + WAVES - 3U) / (WAVES - 1), 1);
    const int end = least(solved, subtracted_ + pace);
#pragma unroll 1
    while (subtracted_ < end) {
      subtract_next();
      fetch_next();
    }
  }

  /// Leaves the panel's solution in the strip. Each lane substitutes for one right-hand side.
  DEVICE void finish() {
    for_each_sum([](In& sum, In& staged) { staged = sum; });
    sync_wave();
    if (lane_ < STRIP) substitute();
  }

 private:
  static constexpr int kSteps = kPanel / Update::kDepth, kGroups = STRIP / Update::kColumns;

  DEVICE void substitute() {
    const auto corner = [&](int i, int j) {
      return conjugate_if(system_.conjugated, staged_.corners[index_](i, j));
    };
    In x[kPanel];
#pragma unroll
    for (int i = 0; i < kPanel; ++i) x[i] = staged_.x[index_ * kPanel + i][lane_];
#pragma unroll
    for (int j = 0; j < kPanel; ++j) {
      x[j] = x[j] * corner(j, j);
#pragma unroll
      for (int i = j + 1; i < kPanel; ++i) x[i] = multiply_add(-corner(i, j), x[j], x[i]);
      limit_early_reads(j, x);
    }
#pragma unroll
    for (int i = 0; i < kPanel; ++i) staged_.x[index_ * kPanel + i][lane_] = x[i];
  }

  /// Starts to load the block of L that goes with the next panel to subtract.
  DEVICE void fetch_next() {
    if (subtracted_ == index_) return;
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
#pragma unroll
      for (int i = 0; i < Update::kFromL; ++i) {
        block_[step].at[i] = *next_l_[i];
        next_l_[i] += Update::kDepth * system_.l.column_step;
      }
    }
  }

  DEVICE void subtract_next() {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const In* row = staged_.x[subtracted_ * kPanel + step * Update::kDepth + Update::k(lane_)];
      const auto l = vector_of<Update::kFromL>(
          [&](int i) { return -conjugate_if(system_.conjugated, block_[step].at[i]); });
#pragma unroll
      for (int group = 0; group < kGroups; ++group) {
        const In* x = row + group * Update::kColumns + Update::x_column(lane_);
        Update::add(sums_[group], l, load_vector<Update::kFromX>(x));
      }
      if (!MATRIX_UNITS) limit_early_reads(step, sums_);
    }
    ++subtracted_;
  }

  DEVICE void for_each_sum(auto visit) {
#pragma unroll
    for (int group = 0; group < kGroups; ++group) {
#pragma unroll
      for (int i = 0; i < Update::kSums; ++i) {
        visit(sums_[group].at[i], staged_.x[index_ * kPanel + Update::sum_row(lane_, i)]
                                           [group * Update::kColumns + Update::sum_column(lane_, i)]);
      }
    }
  }

  const System& system_;
  Staged& staged_;
  const int index_;
  const u32 lane_ = static_cast<u32>(thread_index()) % WAVE_SIZE;
  int subtracted_ = 0;
  const In* next_l_[Update::kFromL];
  Vector<In, Update::kFromL> block_[kSteps];
  Vector<In, Update::kSums> sums_[kGroups];
};

/// Each step starts with a barrier, and so does the one after the last.
DEVICE void solve_strip(const System& system, Staged& staged) {
  const int panels = panels_of(system);
  int step = 0;
#pragma unroll 1
  for (int own = static_cast<u32>(thread_index()) / WAVE_SIZE;; own += WAVES) {
    Panel panel(system, staged, own);
#pragma unroll 1
    for (; step <= own; ++step) {
      sync_block();
      if (step == panels) return;
      if (own >= panels) continue;
      if (step == most(own - WAVES + 1, 0)) panel.begin();
      panel.catch_up(step);
    }
    panel.finish();
  }
}

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args) {
  const u32 block = block_number(args);
  const System system = system_of(args, block);
  if (is_zero(system.alpha)) {
    await_previous_kernel();
    return for_each_in_strip(system, [&](int i, int j) { system.x(i, j) = In{}; });
  }

  // Alpha, the pointer arrays and the triangle are read before the wait: no launch of the plan writes them,
  // and the plan's first launch starts only once the caller's kernels have ended.
  Staged& staged = *reinterpret_cast<Staged*>(shared_memory());
  stage_corners(system, staged);
  prefetch_triangle(system, block % args.tiles_n, args.tiles_n);
  await_previous_kernel();
  for_each_in_strip(system, [&](int i, int j) { stage(staged.x[i][j], system.x(i, j)); });
  await_all_copies();
  solve_strip(system, staged);
  release_next_kernel();
  const Strided<In> x = system_of(args, block).x;  // Afresh, or it would hold registers throughout.
  for_each_in_strip(system, [&](int i, int j) { x(i, j) = staged.x[i][j]; });
}
