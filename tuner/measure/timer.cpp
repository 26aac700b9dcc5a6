#include "tuner/measure/timer.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <utility>

#include "base/stopwatch.h"
#include "runtime/devices/gpu_device.h"

namespace gemmsmith::measure {
namespace {

/// Of calls in one graph, and so of the sets of operands worth having. A longer sample replays its graph.
constexpr int64_t kMostCalls = 1024;

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

/// How long this thread has been ready to run while other work held the cores, as Linux counts it.
double waited_for_core_us() {
  double running_ns = 0, waiting_ns = 0;
  std::ifstream("/proc/thread-self/schedstat") >> running_ns >> waiting_ns;
  return waiting_ns / 1000;
}

bool is_used(const Problem& problem, Slot slot) {
  if (slot == kB) return !is_solve(problem) && !problem.gram;
  return slot == kC ? !c_is_laid_out_as_d(problem) : is_passed(problem, slot);
}

int64_t bytes_of_set(const Problem& problem) {
  int64_t bytes = 1;
  for (const Slot slot : kSlots) bytes += is_used(problem, slot) ? bytes_in(problem, slot) : 0;
  return bytes;
}

double worst_spread(const std::vector<Timing>& timings) {
  return std::ranges::max(timings, {}, &Timing::spread).spread;
}

}  // namespace

Timing summarise(const std::vector<double>& samples, const std::vector<double>& waits) {
  // From the median absolute deviation of normal data to the standard error of their median.
  constexpr double kToStandardError = 1.48 * 1.25;
  const double median = median_of(samples), fastest = std::ranges::min(samples);
  if (fastest <= 0) return {median, 0, static_cast<int>(samples.size())};
  std::vector<double> deviations, delays;
  for (size_t i = 0; i < samples.size(); ++i) {
    deviations.push_back(std::abs(samples[i] / median - 1));
    delays.push_back(waits[i] / std::max(samples[i] - waits[i], samples[i] / 1000));
  }
  // Disturbances only ever slow a sample, so one fast sample casts doubt on many slow ones that agree.
  const double scatter = std::max(kToStandardError * median_of(deviations), median / fastest - 1);
  return {median, std::max(scatter / std::sqrt(samples.size()), median_of(delays)),
          static_cast<int>(samples.size())};
}

Timer::Timer(const Instruments& instruments)
    : instruments_(instruments), rotation_bytes_(2 * instruments.device().info().cache_bytes) {
  if (!instruments.on_gpu()) return;
  zeros_ = instruments.device().allocate(rotation_bytes_);
  instruments.device().fill(zeros_.get(), 0, rotation_bytes_, instruments.stream());
}

int64_t Timer::sets_for(const Problem& problem) const {
  const auto touched = static_cast<int64_t>(least_bytes(problem)) + 1;
  const int64_t room =
      std::max<int64_t>(instruments_.device().info().memory_bytes / 8 / bytes_of_set(problem), 1);
  return std::min(std::clamp<int64_t>(ceil_div(rotation_bytes_, touched), 2, kMostCalls), room);
}

size_t Timer::bytes_for(const Problem& problem) const { return sets_for(problem) * bytes_of_set(problem); }

void Timer::set_problem(const Problem& problem, void* workspace) {
  problem_ = problem;
  workspace_ = workspace;
  prepared_.reset();
  sets_ = sets_for(problem);
  for (const Slot slot : kSlots) {
    Pool& pool = pools_[slot];
    // Cleared first, in case the allocation throws.
    const size_t filled = std::exchange(pool.filled_bytes, 0);
    if (!pool.buffer.reserve(instruments_, is_used(problem_, slot) ? sets_ * bytes_in(problem, slot) : 0)) {
      pool.filled_bytes = filled;
    }
  }
}

PerSlot<View> Timer::views_of(int64_t set) const {
  PerSlot<View> views;
  for (const Slot slot : kSlots) {
    const Slot home = home_of(problem_, slot), source = is_used(problem_, home) ? home : kD;
    views[slot] = view_of(problem_, source, pools_[source].buffer.data() + set * bytes_in(problem_, source));
  }
  return views;
}

void Timer::fill_pool(Slot slot, Fill fill) {
  Pool& pool = pools_[slot];
  if (fill.pattern == Pattern::softmax || fill.pattern == Pattern::near_identity) {
    pool.contents.reset();
    for (int64_t set = 0; set < sets_; ++set) {
      instruments_.fill(along_k(problem_, slot, views_of(set)[slot]), fill);
    }
    return;
  }
  const Type type = type_in(problem_, slot);
  // Results of earlier products are as good a C as any, but a solve starts afresh.
  if (pool.contents != std::tuple(type, fill.pattern) || is_solve(problem_)) pool.filled_bytes = 0;
  pool.contents = {type, fill.pattern};
  const size_t bytes = sets_ * bytes_in(problem_, slot);
  if (bytes <= pool.filled_bytes) return;
  fill.seed += pool.filled_bytes;
  // The CPU would take seconds to draw twice its cache in bytes, so there the values repeat.
  constexpr size_t kPeriod = size_t{4} << 20U;
  std::byte* const first = pool.buffer.data() + pool.filled_bytes;
  const size_t missing = bytes - pool.filled_bytes;
  const size_t drawn = instruments_.on_gpu() ? missing : std::min(missing, kPeriod);
  instruments_.fill(flat_view(type, first, drawn / size_of(type)), fill);
  for (size_t at = drawn; at < missing; at += drawn)
    instruments_.device().copy(first + at, first, std::min(drawn, missing - at), instruments_.stream());
  pool.filled_bytes = bytes;
}

void Timer::prepare_calls(Distribution distribution) {
  if (prepared_ == distribution) return;
  TestData data = repeatable_data(problem_, distribution);
  // The CPU's baseline multiplies by a triangle in place, over and over.
  if (info_of(problem_.op).may_overwrite_b() && !instruments_.on_gpu())
    data.fills[kA].pattern = Pattern::near_identity;
  for (const Slot slot : kSlots) {
    if (is_used(problem_, slot)) fill_pool(slot, data.fills[slot]);
  }
  std::vector<void*> pointers;
  for (int64_t set = 0; set < sets_; ++set) append_member_pointers(problem_, views_of(set), pointers);
  void* const* const arrays = arrays_.upload(instruments_, pointers);
  const int32_t* const group_ends =
      problem_.groups == 0 ? nullptr : group_ends_.upload(instruments_, data.group_ends);
  calls_.clear();
  for (int64_t set = 0; set < sets_; ++set) {
    Call call = call_on(problem_, views_of(set), arrays + set * (pointers.size() / sets_));
    call.workspace = workspace_;
    call.stream = instruments_.stream();
    call.group_ends = group_ends;
    calls_.push_back(with_scalars(call, data));
  }
  prepared_ = distribution;
}

// A GPU's graph names the same operands at each replay, and a short one touches too few to push its own out
// of the cache. This also keeps the GPU busy while the host queues the sample, so that the first event is not
// followed by a wait for the launch. The CPU needs neither: its replays move on through the sets.
void Timer::empty_cache() const {
  if (zeros_ != nullptr) instruments_.read_zeros(zeros_.get(), rotation_bytes_);
}

Graph Timer::capture(const Runner& runner, int64_t calls, bool overlap) {
  const auto issue_call = [this, &runner] { runner(next_call()); };
  const auto issue_all = [calls, issue_call](auto...) {
    for (int64_t i = 0; i < calls; ++i) issue_call();
  };
  if (runner.target<Uncapturable>() != nullptr) return issue_all;
  auto* gpu = dynamic_cast<GpuDevice*>(&instruments_.device());
  if (gpu != nullptr && !overlap) return gpu->capture_apart(instruments_.stream(), calls, issue_call);
  return instruments_.device().capture(instruments_.stream(), issue_all);
}

std::vector<Timing> Timer::time(const std::vector<Runner>& runners, double expected_us, const Effort& effort,
                                Distribution distribution) {
  if (runners.empty()) return {};
  prepare_calls(distribution);
  const int64_t wanted = std::max<int64_t>(std::llround(effort.sample_us / std::max(expected_us, 1.0)), 1);
  const int64_t replays = ceil_div(wanted, kMostCalls);
  const int64_t calls = wanted / replays;

  std::vector<Graph> graphs;
  for (const Runner& runner : runners) {
    if (effort.warm_up) runner(next_call());
    graphs.push_back(capture(runner, calls, effort.overlap));
  }

  constexpr int kRetakes = 2;
  constexpr double kMostRetakeSeconds = 2;
  const Stopwatch spent;
  std::vector<Timing> steadiest = sample(graphs, effort.samples, replays, calls);
  for (int retake = 0; effort.retake_if_noisy && retake < kRetakes; ++retake) {
    if (worst_spread(steadiest) <= kNoisySpread || spent.seconds() > kMostRetakeSeconds) break;
    std::vector<Timing> again = sample(graphs, effort.samples, replays, calls);
    if (worst_spread(again) < worst_spread(steadiest)) steadiest = std::move(again);
  }
  return steadiest;
}

std::vector<Timing> Timer::sample(const std::vector<Graph>& graphs, int samples, int64_t replays,
                                  int64_t calls) {
  const Stream stream = instruments_.stream();
  std::vector<size_t> order;
  for (int round = 0; round < std::max(samples, 1); ++round) {
    for (size_t i = 0; i < graphs.size(); ++i) order.push_back(i);
    std::shuffle(order.end() - std::ssize(graphs), order.end(), shuffler_);
  }
  const auto per_call = [&](double us) { return us / static_cast<double>(calls * replays); };
  const auto waited_us = [this] { return instruments_.on_gpu() ? 0 : waited_for_core_us(); };
  std::vector<std::vector<double>> times(graphs.size()), waits(graphs.size());
  while (events_.size() <= 2 * order.size()) events_.push_back(instruments_.device().create_event());
  empty_cache();  // A head start for the host.
  for (size_t i = 0; i < order.size(); ++i) {
    empty_cache();
    const double waited_before = waited_us();
    events_[2 * i]->record(stream);
    for (int64_t replay = 0; replay < replays; ++replay) graphs[order[i]](stream);
    events_[2 * i + 1]->record(stream);
    waits[order[i]].push_back(per_call(waited_us() - waited_before));
  }
  for (size_t i = 0; i < order.size(); ++i) {
    times[order[i]].push_back(per_call(events_[2 * i + 1]->microseconds_since(*events_[2 * i])));
  }
  std::vector<Timing> timings(graphs.size());
  std::ranges::transform(times, waits, timings.begin(), summarise);
  return timings;
}

}  // namespace gemmsmith::measure
