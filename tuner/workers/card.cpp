#include "tuner/workers/card.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/stopwatch.h"
#include "runtime/layout.h"

namespace gemmsmith::tuner {
namespace {

/// Seconds for what is no candidate's doing: starting a driver, compiling the checker, loading vendor
/// kernels.
constexpr double kSetUpPatience = 300;
/// The least that a candidate gets. A CPU is shared with whatever else runs.
constexpr double kGpuPatience = 3, kCpuPatience = 10;
/// How many times slower than expected a candidate may be.
constexpr double kSlack = 30;
/// A check costs up to this many calls, as the checker is plain code.
constexpr double kCallsPerCheck = 10;
constexpr double kLongCpuCallUs = 3e4;

}  // namespace

struct Card::Heat {
  const Batch& batch;
  BatchResult& result;
  size_t workspace_bytes = 0;

  [[nodiscard]] std::vector<size_t> running() const {
    std::vector<size_t> entrants;
    for (size_t i = 0; i < result.trials.size() && !result.failure; ++i) {
      if (!result.trials[i].failure) entrants.push_back(i);
    }
    return entrants;
  }
  [[nodiscard]] size_t workspace_of(size_t entrant) const {
    return lay_out(batch.problem, result.trials[entrant].solution).workspace_bytes;
  }
};

Card::Card(std::unique_ptr<Link> link, std::string name) : link_(std::move(link)), name_(std::move(name)) {
  const Reply reply = ask({.verb = Verb::open}, kSetUpPatience);
  if (reply.failure) throw InputError(reply.failure->detail);
  device_ = *reply.device;
  versions_ = reply.versions;
  held_.open = true;
}

void Card::run(const Batch& batch, BatchResult& result) {
  const std::scoped_lock turn(mutex_);
  Heat heat{batch, result};
  make_room(heat);
  for (const size_t entrant : heat.running()) {
    if (batch.entrants[entrant].check) check(heat, entrant);
  }
  if (batch.effort.samples > 0 && time(heat, heat.running(), batch.vendor)) time_apart(heat);
}

Reply Card::ask(Request request, double patience) {
  request.device = name_;
  Reply reply = link_->ask(request, patience);
  if (reply.spent) held_ = {};
  return reply;
}

std::optional<Failure> Card::stage(const Problem& problem, size_t workspace_bytes) {
  if (held_.staged && held_.staged->first == problem && held_.staged->second >= workspace_bytes) return {};
  if (!held_.open) {
    if (const auto failure = ask({.verb = Verb::open}, kSetUpPatience).failure) {
      throw CardLost(fmt::format("{} can no longer be opened: {}", name_, failure->detail));
    }
    held_.open = true;
  }
  held_.staged.reset();
  Reply reply =
      ask({.verb = Verb::stage, .problem = problem, .workspace_bytes = workspace_bytes}, kSetUpPatience);
  if (!reply.failure) held_.staged = {problem, workspace_bytes};
  return std::move(reply.failure);
}

/// Stages the problem, dropping the entrants whose workspace does not fit beside it.
void Card::make_room(Heat& heat) {
  for (auto running = heat.running(); !running.empty(); running = heat.running()) {
    const size_t hungriest = std::ranges::max(running, {}, [&](size_t i) { return heat.workspace_of(i); });
    heat.workspace_bytes = heat.workspace_of(hungriest);
    auto failure = stage(heat.batch.problem, heat.workspace_bytes);
    if (!failure) return;
    heat.result.failure = heat.workspace_bytes == 0 ? failure : stage(heat.batch.problem, 0);
    heat.result.trials[hungriest].failure = std::move(failure);
  }
}

double Card::patience_for(const Heat& heat, const Request& request,
                          const std::vector<size_t>& entrants) const {
  if (request.vendor) return kSetUpPatience;
  double work_us = 0;
  for (const size_t entrant : entrants) {
    const double call_us = heat.batch.entrants[entrant].expected_us;
    work_us += request.verb == Verb::check
                   ? kCallsPerCheck * call_us
                   : (request.effort.samples + 1) * std::max(call_us, request.effort.sample_us);
  }
  // A machine that has been slow to answer rightly is given longer.
  const double least = std::max(device_.platform == Platform::cpu ? kCpuPatience : kGpuPatience,
                                slowest_answer_ > 0 ? 5 * slowest_answer_ : kCpuPatience);
  return least + kSlack * work_us * 1e-6;
}

Reply Card::launch(const Heat& heat, Request request, const std::vector<size_t>& entrants) {
  heat.result.failure = stage(heat.batch.problem, heat.workspace_bytes);
  if (heat.result.failure) return {.failure = heat.result.failure};
  for (const size_t entrant : entrants) {
    const Solution& solution = heat.result.trials[entrant].solution;
    SolutionReference reference{.plan = solution.plan, .settings = solution.settings};
    for (const auto& [role, kernel] : solution.kernels) {
      reference.kernels[role] = kernel->id;
      if (held_.kernels.insert(kernel->id).second) request.new_kernels.push_back(kernel);
    }
    request.solutions.push_back(std::move(reference));
  }
  // A GPU kernel that has run before needs no warming, and a long call on the CPU dwarfs it.
  request.effort.warm_up = device_.platform == Platform::cpu ? request.expected_us < kLongCpuCallUs
                                                             : request.vendor || !request.new_kernels.empty();
  const double patience = patience_for(heat, request, entrants);
  return ask(std::move(request), patience);
}

void Card::check(Heat& heat, size_t entrant) {
  const bool staged = held_.staged.has_value();
  const Stopwatch stopwatch;
  Reply reply = launch(heat, {.verb = Verb::check}, {entrant});
  Trial& trial = heat.result.trials[entrant];
  trial.failure = std::move(reply.failure);
  if (trial.failure) return;
  trial.error = reply.error;
  if (staged) slowest_answer_ = std::max(slowest_answer_, stopwatch.seconds());
}

std::optional<Failure> Card::time(Heat& heat, const std::vector<size_t>& entrants, bool vendor) {
  if (entrants.empty()) return {};
  double log_sum = 0;
  for (const size_t entrant : entrants) log_sum += std::log(heat.batch.entrants[entrant].expected_us);
  const Request request{.verb = Verb::time,
                        .vendor = vendor,
                        .expected_us = std::exp(log_sum / static_cast<double>(entrants.size())),
                        .effort = heat.batch.effort};
  Reply reply = launch(heat, request, entrants);
  if (reply.failure) return std::move(reply.failure);
  for (size_t i = 0; i < entrants.size(); ++i) heat.result.trials[entrants[i]].timing = reply.timings.at(i);
  if (reply.timings.size() > entrants.size()) heat.result.vendor_us = reply.timings.back().time_us;
  return {};
}

/// After a batch has failed as a whole: finds the culprits by running each entrant alone, and times the rest
/// together again. If none fails alone, it is the vendor library that is left out.
void Card::time_apart(Heat& heat) {
  const std::vector<size_t> suspects = heat.running();
  for (const size_t entrant : suspects) heat.result.trials[entrant].failure = time(heat, {entrant}, false);
  const std::vector<size_t> innocent = heat.running();
  // Should this fail too, the times taken alone stand.
  time(heat, innocent, heat.batch.vendor && innocent.size() < suspects.size());
}

}  // namespace gemmsmith::tuner
