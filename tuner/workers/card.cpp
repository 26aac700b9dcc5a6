#include "tuner/workers/card.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/stopwatch.h"
#include "runtime/layout.h"

namespace gemmsmith::tuner {
namespace {

/// Seconds for what no candidate causes: starting a driver, compiling the checker, loading vendor
/// kernels.
constexpr double kSetUpTimeout = 300;
/// The least that a candidate gets. A CPU is shared with whatever else runs.
constexpr double kGpuTimeout = 3, kCpuTimeout = 10;
/// How many times slower than expected a candidate may be.
constexpr double kSlack = 30;
/// A check costs up to this many calls, as the checker is plain code.
constexpr double kCallsPerCheck = 10;
/// Timing all of a vendor's algorithms, most of them slow, costs up to this many calls.
constexpr double kCallsToPick = 3e4;
constexpr double kLongCpuCallUs = 3e4;

/// A worker that is killed from outside, or misses a deadline, may only have met a bad moment of the
/// machine's. A crash gets no second try: a kernel that crashes only sometimes must not win.
Reply with_second_try(const auto& ask) {
  Reply reply = ask();
  if (reply.worker_lost && reply.failure->outcome != Outcome::faulted) reply = ask();
  return reply;
}

}  // namespace

struct Card::BatchRun {
  const Batch& batch;
  BatchResult& result;
  size_t workspace_bytes = 0;

  [[nodiscard]] std::vector<size_t> unfailed() const {
    std::vector<size_t> entries;
    for (size_t i = 0; i < result.trials.size() && !result.failure; ++i) {
      if (!result.trials[i].failure) entries.push_back(i);
    }
    return entries;
  }
  [[nodiscard]] size_t workspace_of(size_t entry) const {
    return lay_out(batch.problem, result.trials[entry].solution).workspace_bytes;
  }
};

Card::Card(Link link, std::string name) : link_(std::move(link)), name_(std::move(name)) {
  opened_ = open();
  if (opened_.failure) throw InputError(opened_.failure->detail);
}

void Card::run(const Batch& batch, BatchResult& result) {
  const std::scoped_lock lock(mutex_);
  BatchRun work{batch, result};
  if (batch.algorithms) return pick(work, *batch.algorithms);
  stage_batch(work);
  for (const size_t entry : work.unfailed()) {
    if (batch.entries[entry].check) check(work, entry);
  }
  if (batch.effort.samples > 0 && time(work, work.unfailed(), batch.vendor)) find_culprits(work);
}

Reply Card::ask(WorkerRequest request, double timeout) {
  request.device = name_;
  Reply reply = link_(request, timeout);
  if (reply.worker_lost) held_ = {};
  return reply;
}

Reply Card::open() {
  Reply reply = with_second_try([this] { return ask({.action = Action::open}, kSetUpTimeout); });
  held_.open = !reply.failure;
  return reply;
}

std::optional<Failure> Card::stage(const Problem& problem, size_t workspace_bytes) {
  if (held_.staged && held_.staged->first == problem && held_.staged->second >= workspace_bytes) return {};
  held_.staged.reset();
  Reply reply = with_second_try([&] {
    if (const auto failure = held_.open ? std::nullopt : open().failure)
      throw CardLost(fmt::format("{} can no longer be opened: {}", name_, failure->detail));
    return ask({.action = Action::stage, .problem = problem, .workspace_bytes = workspace_bytes},
               kSetUpTimeout);
  });
  // No candidate has run yet, so the outcome must be one that blames none.
  if (reply.failure) return Failure{Outcome::out_of_memory, std::move(reply.failure->detail)};
  held_.staged = {problem, workspace_bytes};
  return {};
}

/// Stages the problem, dropping the entries whose workspace does not fit beside it.
void Card::stage_batch(BatchRun& work) {
  for (auto unfailed = work.unfailed(); !unfailed.empty(); unfailed = work.unfailed()) {
    const size_t largest = std::ranges::max(unfailed, {}, [&](size_t i) { return work.workspace_of(i); });
    work.workspace_bytes = work.workspace_of(largest);
    auto failure = stage(work.batch.problem, work.workspace_bytes);
    if (!failure) return;
    work.result.failure = work.workspace_bytes == 0 ? failure : stage(work.batch.problem, 0);
    work.result.trials[largest].failure = std::move(failure);
  }
}

double Card::timeout_for(const BatchRun& work, const WorkerRequest& request,
                         const std::vector<size_t>& entries) const {
  if (request.vendor) return kSetUpTimeout + kCallsToPick * request.algorithms.expected_us * 1e-6;
  double work_us = 0;
  for (const size_t entry : entries) {
    const double call_us = work.batch.entries[entry].expected_us;
    work_us += request.action == Action::check
                   ? kCallsPerCheck * call_us
                   : (request.effort.samples + 1) * std::max(call_us, request.effort.sample_us);
  }
  // A machine that has been slow over checks that passed is given longer.
  const double least = std::max(device().platform == Platform::cpu ? kCpuTimeout : kGpuTimeout,
                                slowest_answer_ > 0 ? 5 * slowest_answer_ : kCpuTimeout);
  return least + kSlack * work_us * 1e-6;
}

Reply Card::launch(const BatchRun& work, const WorkerRequest& wanted, const std::vector<size_t>& entries) {
  return with_second_try([&]() -> Reply {
    work.result.failure = stage(work.batch.problem, work.workspace_bytes);
    if (work.result.failure) return {.failure = work.result.failure};
    WorkerRequest request = wanted;
    for (const size_t entry : entries) {
      const Solution& solution = work.result.trials[entry].solution;
      SolutionReference reference{.plan = solution.plan, .settings = solution.settings};
      for (const auto& [role, kernel] : solution.kernels) {
        reference.kernels[role] = kernel->id;
        if (held_.kernels.insert(kernel->id).second) request.new_kernels.push_back(kernel);
      }
      request.solutions.push_back(std::move(reference));
    }
    // A GPU kernel that has run before needs no warming, and a long call on the CPU dwarfs it.
    request.effort.warm_up = device().platform == Platform::cpu
                                 ? request.expected_us < kLongCpuCallUs
                                 : request.vendor || !request.new_kernels.empty();
    return ask(request, timeout_for(work, request, entries));
  });
}

void Card::check(BatchRun& work, size_t entry) {
  const bool staged = held_.staged.has_value();
  const Stopwatch stopwatch;
  Reply reply = launch(work, {.action = Action::check}, {entry});
  Trial& trial = work.result.trials[entry];
  trial.failure = std::move(reply.failure);
  if (trial.failure) return;
  trial.error = reply.error;
  if (staged) slowest_answer_ = std::max(slowest_answer_, stopwatch.seconds());
}

std::optional<Failure> Card::time(BatchRun& work, const std::vector<size_t>& entries, bool vendor) {
  if (entries.empty()) return {};
  double log_sum = 0;
  for (const size_t entry : entries) log_sum += std::log(work.batch.entries[entry].expected_us);
  const WorkerRequest request{.action = Action::time,
                              .vendor = vendor,
                              .pick = work.batch.pick,
                              .expected_us = std::exp(log_sum / static_cast<double>(entries.size())),
                              .effort = work.batch.effort};
  Reply reply = launch(work, request, entries);
  if (reply.failure) return std::move(reply.failure);
  for (size_t i = 0; i < entries.size(); ++i) work.result.trials[entries[i]].timing = reply.timings.at(i);
  work.result.vendor = reply.vendor;
  return {};
}

void Card::pick(BatchRun& work, const AlgorithmQuery& query) {
  Reply reply = launch(work, {.action = Action::pick, .vendor = true, .algorithms = query}, {});
  work.result.algorithms = std::move(reply.algorithms);
  if (reply.failure) work.result.algorithms.failures.push_back(reply.failure->detail);
}

/// After a batch has failed as a whole: finds the culprits by running each entry alone, and times the rest
/// together again. If none fails alone, it is the vendor library that is left out.
void Card::find_culprits(BatchRun& work) {
  const std::vector<size_t> suspects = work.unfailed();
  for (const size_t entry : suspects) work.result.trials[entry].failure = time(work, {entry}, false);
  const std::vector<size_t> innocent = work.unfailed();
  // Should this fail too, the times taken alone stand.
  time(work, innocent, work.batch.vendor && innocent.size() < suspects.size());
}

}  // namespace gemmsmith::tuner
