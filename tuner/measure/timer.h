// Times calls by graph replay, on operands that are not in the cache.
#pragma once

#include <optional>
#include <random>
#include <tuple>

#include "tuner/measure/instruments.h"
#include "tuner/measure/test_data.h"

namespace gemmsmith::measure {

/// The median of some samples, and its uncertainty. `waits` has the part of each sample that was spent
/// waiting for a CPU core.
Timing summarise(const std::vector<double>& samples, const std::vector<double>& waits);

class Timer {
 public:
  explicit Timer(const Instruments& instruments);

  /// Of the operands that `set_problem` allocates.
  [[nodiscard]] size_t bytes_for(const Problem& problem) const;
  void set_problem(const Problem& problem, void* workspace);
  std::vector<Timing> time(const std::vector<Runner>& runners, double expected_us, const Effort& effort,
                           Distribution distribution);

 private:
  /// Random values that outlast a problem, and hold one operand of each set.
  struct Pool {
    GrowingBuffer buffer;
    std::optional<std::tuple<Type, Pattern>> contents;
    size_t filled_bytes = 0;
  };

  [[nodiscard]] int64_t sets_for(const Problem& problem) const;
  [[nodiscard]] PerSlot<View> views_of(int64_t set) const;
  void fill_pool(Slot slot, Fill fill);
  void prepare_calls(Distribution distribution);
  const Call& next_call() { return calls_[turn_++ % calls_.size()]; }
  void empty_cache() const;
  Graph capture(const Runner& runner, int64_t calls, bool overlap);
  std::vector<Timing> sample(const std::vector<Graph>& graphs, int samples, int64_t replays, int64_t calls);

  const Instruments& instruments_;
  size_t rotation_bytes_;
  Buffer zeros_;
  PerSlot<Pool> pools_;
  GrowingBuffer arrays_, group_ends_;
  std::vector<std::unique_ptr<Event>> events_;
  std::minstd_rand shuffler_;

  Problem problem_;
  void* workspace_ = nullptr;
  int64_t sets_ = 1;
  std::optional<Distribution> prepared_;
  std::vector<Call> calls_;  ///< One on each set of operands.
  size_t turn_ = 0;
};

}  // namespace gemmsmith::measure
