#include "tuner/measure/timer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/devices/call_sequence.h"

namespace gemmsmith::measure {
namespace {

/// Of calls in one graph, and so of the sets of operands worth having. A longer sample replays its graph.
constexpr int64_t kMostCalls = 1024;

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

Timing summarise(std::vector<double> samples) {
  // From the median absolute deviation of normal data to the standard error of their median.
  constexpr double kToStandardError = 1.48 * 1.25;
  const double median = median_of(samples);
  for (double& sample : samples) sample = std::abs(sample - median);
  const double error = kToStandardError * median_of(samples) / std::sqrt(samples.size());
  return {median, median > 0 ? error / median : 0, static_cast<int>(samples.size())};
}

}  // namespace

Timer::Timer(const Instruments& instruments)
    : instruments_(instruments), rotation_bytes_(2 * instruments.device().info().cache_bytes) {
  if (!instruments.on_gpu()) return;
  zeros_ = instruments.device().allocate(rotation_bytes_);
  instruments.device().fill(zeros_.get(), 0, rotation_bytes_, instruments.stream());
}

bool Timer::is_used(Slot slot) const {
  if (slot == kB) return problem_.op != Op::trsm;
  return slot != kC || !can_work_in_place(problem_);
}

void Timer::set_problem(const Problem& problem, void* workspace) {
  problem_ = problem;
  workspace_ = workspace;
  prepared_.reset();
  int64_t set_bytes = 1;
  for (const Slot slot : kSlots) set_bytes += is_used(slot) ? bytes_in(problem, slot) : 0;
  const auto touched = static_cast<int64_t>(least_bytes(problem)) + 1;
  const int64_t room = std::max<int64_t>(instruments_.device().info().memory_bytes / 8 / set_bytes, 1);
  sets_ = std::min(std::clamp<int64_t>(ceil_div(rotation_bytes_, touched), 2, kMostCalls), room);
  for (const Slot slot : kSlots) {
    Pool& pool = pools_[slot];
    // Cleared first, in case the allocation throws.
    const size_t filled = std::exchange(pool.filled_bytes, 0);
    if (!pool.slab.reserve(instruments_, is_used(slot) ? sets_ * bytes_in(problem, slot) : 0)) {
      pool.filled_bytes = filled;
    }
  }
}

PerSlot<View> Timer::views_of(int64_t set) const {
  PerSlot<View> views;
  for (const Slot slot : kSlots) {
    const Slot source = is_used(slot) ? slot : kD;
    views[slot] = view_of(problem_, source, pools_[source].slab.data() + set * bytes_in(problem_, source));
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
  if (pool.contents != std::tuple(type, fill.pattern) || problem_.op == Op::trsm) pool.filled_bytes = 0;
  pool.contents = {type, fill.pattern};
  const size_t bytes = sets_ * bytes_in(problem_, slot);
  if (bytes <= pool.filled_bytes) return;
  fill.seed += pool.filled_bytes;
  instruments_.fill(
      flat_view(type, pool.slab.data() + pool.filled_bytes, (bytes - pool.filled_bytes) / size_of(type)),
      fill);
  pool.filled_bytes = bytes;
}

void Timer::prepare_calls(Distribution distribution) {
  if (prepared_ == distribution) return;
  const Recipe recipe = repeatable_recipe(problem_, distribution);
  for (const Slot slot : kSlots) {
    if (is_used(slot)) fill_pool(slot, recipe.fills[slot]);
  }
  std::vector<void*> pointers;
  for (int64_t set = 0; set < sets_; ++set) append_member_pointers(problem_, views_of(set), pointers);
  void* const* const arrays = arrays_.upload(instruments_, pointers);
  calls_.clear();
  for (int64_t set = 0; set < sets_; ++set) {
    Call call = call_on(problem_, views_of(set), arrays + set * (pointers.size() / sets_));
    call.workspace = workspace_;
    call.stream = instruments_.stream();
    calls_.push_back(with_scalars(call, recipe));
  }
  prepared_ = distribution;
}

// A GPU's graph names the same operands at each replay, and a short one touches too few to push its own out
// of the cache. This also keeps the GPU busy while the host queues the sample, so that the first event is not
// followed by a wait for the launch. The CPU needs neither: its replays move on through the sets.
void Timer::empty_cache() const {
  if (zeros_ != nullptr) instruments_.read_zeros(zeros_.get(), rotation_bytes_);
}

std::unique_ptr<Graph> Timer::capture(const Runner& runner, int64_t calls, bool overlap) {
  const auto issue_call = [this, &runner] { runner(next_call()); };
  if (!overlap) return capture_apart(instruments_.device(), instruments_.stream(), calls, issue_call);
  return instruments_.device().capture(instruments_.stream(), [calls, issue_call] {
    for (int64_t i = 0; i < calls; ++i) issue_call();
  });
}

Event& Timer::event(size_t index) {
  while (events_.size() <= index) events_.push_back(instruments_.device().create_event());
  return *events_[index];
}

std::vector<Timing> Timer::time(const std::vector<Runner>& runners, double expected_us, const Effort& effort,
                                Distribution distribution) {
  if (runners.empty()) return {};
  prepare_calls(distribution);
  const Stream stream = instruments_.stream();
  const int64_t wanted = std::max<int64_t>(std::llround(effort.sample_us / std::max(expected_us, 1.0)), 1);
  const int64_t replays = ceil_div(wanted, kMostCalls);
  const int64_t calls = wanted / replays;

  std::vector<std::unique_ptr<Graph>> graphs;
  for (const Runner& runner : runners) {
    if (effort.warm_up) runner(next_call());
    graphs.push_back(capture(runner, calls, effort.overlap));
  }

  std::vector<size_t> order;
  for (int round = 0; round < std::max(effort.samples, 1); ++round) {
    for (size_t i = 0; i < runners.size(); ++i) order.push_back(i);
    std::shuffle(order.end() - std::ssize(runners), order.end(), shuffler_);
  }
  event(2 * order.size());
  empty_cache();  // A head start for the host.
  for (size_t i = 0; i < order.size(); ++i) {
    empty_cache();
    event(2 * i).record(stream);
    for (int64_t replay = 0; replay < replays; ++replay) graphs[order[i]]->launch(stream);
    event(2 * i + 1).record(stream);
  }

  std::vector<std::vector<double>> samples(runners.size());
  for (size_t i = 0; i < order.size(); ++i) {
    const double elapsed = event(2 * i + 1).microseconds_since(event(2 * i));
    samples[order[i]].push_back(elapsed / static_cast<double>(calls * replays));
  }
  std::vector<Timing> timings(runners.size());
  std::ranges::transform(samples, timings.begin(), summarise);
  return timings;
}

}  // namespace gemmsmith::measure
