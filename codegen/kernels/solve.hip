// Solves with a triangle of up to ORDER rows. Each block keeps a strip of right-hand sides in shared memory,
// and its waves take panels of 16 rows in turn. In each step one wave finishes its panel by substitution,
// while the others subtract solved panels from theirs. Nothing is inverted but the diagonal.
#include "codegen/kernels/solve/staging.h"
#include "codegen/kernels/solve/update.h"

/// A wave's panel of the strip, in registers.
class Panel {
 public:
  DEVICE Panel(const System& system, Staged& staged) : system_(system), staged_(staged) {}

  DEVICE void begin(int index) {
    index_ = index;
    subtracted_ = 0;
#pragma unroll
    for (int i = 0; i < Update::kFromL; ++i) {
      // Rows past the end repeat the last one, and are never stored.
      const int row = least(index * kPanel + Update::l_row(lane_, i), system_.order - 1);
      next_l_[i] = &system_.l(row, Update::k(lane_));
    }
#pragma unroll
    for (int slot = 0; slot < kAhead; ++slot) {
      if (slot < index) fetch(ahead_[slot]);
    }
    for_each_sum([](In& sum, In& staged) { sum = staged; });
  }

  /// Subtracts up to `most_panels` more of the first `solved` panels.
  DEVICE void catch_up(int solved, int most_panels) {
    const int end = least(solved, subtracted_ + most_panels);
#pragma unroll 1
    for (; subtracted_ < end; ++subtracted_) {
#pragma unroll
      for (int slot = 0; slot < kAhead; ++slot) {
        if (subtracted_ % kAhead != slot) continue;
        subtract(ahead_[slot]);
        if (subtracted_ + kAhead < index_) fetch(ahead_[slot]);
      }
    }
  }

  /// Leaves the panel's solution in the strip. Each lane substitutes for one right-hand side.
  DEVICE void finish() {
    for_each_sum([](In& sum, In& staged) { staged = sum; });
    sync_wave();
    if (lane_ >= STRIP) return;
    Corner& corner = staged_.corners[index_];
    In x[kPanel];
#pragma unroll
    for (int i = 0; i < kPanel; ++i) x[i] = staged_.x[index_ * kPanel + i][lane_];
#pragma unroll
    for (int j = 0; j < kPanel; ++j) {
      x[j] = x[j] * corner(j, j);
#pragma unroll
      for (int i = j + 1; i < kPanel; ++i) x[i] = multiply_add(negated(corner(i, j)), x[j], x[i]);
    }
#pragma unroll
    for (int i = 0; i < kPanel; ++i) staged_.x[index_ * kPanel + i][lane_] = x[i];
  }

 private:
  static constexpr int kAhead = MATRIX_UNITS ? 2 : 1;  ///< Blocks of L on their way to the registers.
  static constexpr int kSteps = kPanel / Update::kDepth, kGroups = STRIP / Update::kColumns;
  using Block = Vector<In, Update::kFromL>[kSteps];

  DEVICE void fetch(Block& block) {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
#pragma unroll
      for (int i = 0; i < Update::kFromL; ++i) {
        block[step].at[i] = *next_l_[i];
        next_l_[i] += Update::kDepth * system_.l.column_step;
      }
    }
  }

  DEVICE void subtract(const Block& block) {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const In* row = staged_.x[subtracted_ * kPanel + step * Update::kDepth + Update::k(lane_)];
      Vector<In, Update::kFromL> l;
#pragma unroll
      for (int i = 0; i < Update::kFromL; ++i)
        l.at[i] = negated(conjugate_if(system_.conjugated, block[step].at[i]));
#pragma unroll
      for (int group = 0; group < kGroups; ++group) {
        const In* x = row + group * Update::kColumns + Update::x_column(lane_);
        Update::add(sums_[group], l, *reinterpret_cast<const Vector<In, Update::kFromX>*>(x));
      }
    }
  }

  template <class Visit>
  DEVICE void for_each_sum(Visit visit) {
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
  const int lane_ = thread_index() % WAVE_SIZE;
  int index_, subtracted_;
  const In* next_l_[Update::kFromL];
  Block ahead_[kAhead];
  Vector<In, Update::kSums> sums_[kGroups];
};

DEVICE void solve_strip(const System& system, Staged& staged) {
  const int panels = panels_of(system);
  int own = thread_index() / WAVE_SIZE;
  Panel panel(system, staged);
#pragma unroll 1
  for (int step = 0; step < panels; ++step) {
    if (own < panels) {
      if (step == most(own - WAVES + 1, 0)) panel.begin(own);
      // At this pace, only the panel solved last is left to subtract when the wave's turn comes.
      panel.catch_up(step, most((own + WAVES - 3) / (WAVES - 1), 1));
      if (own == step) {
        panel.finish();
        own += WAVES;
      }
    }
    sync_block();
  }
}

KERNEL(THREADS, BLOCKS_PER_UNIT)(ARGUMENT KernelArgs args) {
  const u32 block = args.first_block + block_index();
  const System system = system_of(args, block);
  if (is_zero(system.alpha)) {
    await_previous_kernel();
    return store_strip(system, [](Cell) { return In{}; });
  }

  // No launch of the plan writes the triangle, so it can be read while the previous one runs.
  Staged& staged = *reinterpret_cast<Staged*>(shared_memory());
  prefetch_triangle(system, block % args.tiles_n, args.tiles_n);
  load_corners(system, staged);
  if (!system.unit) {
    sync_block();
    invert_diagonal(system, staged);
  }
  await_previous_kernel();
  load_strip(system, staged);
  sync_block();
  solve_strip(system, staged);
  release_next_kernel();
  store_strip(system, [&](Cell cell) { return staged.x[cell.row][cell.column]; });
}
