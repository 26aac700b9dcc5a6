#include "tests/tuner/replay/replay_lab.h"

#include <algorithm>
#include <cmath>

#include "runtime/cost_model.h"
#include "tuner/search/phases.h"

namespace gemmsmith::test {
namespace {

constexpr double kSampleNoise = 0.007, kDrift = 0.03;

}  // namespace

ReplayLab::ReplayLab(const Recording& recording, unsigned seed)
    : setting{recording.device}, recording_(recording), random_(seed) {}

void ReplayLab::tune(const tuner::Goals& goals, std::vector<Workload> workloads) {
  if (workloads.empty()) workloads = {recording_.workload()};
  tuner::History history;
  for (const auto& [key, winner] : winners) history.winners.push_back(winner);
  for (const auto& [key, measurement] : measurements) history.measurements.push_back(measurement);
  for (const auto& [key, runner_up] : runners_up) history.runners_up.push_back(runner_up);
  spent = {};
  tuner::Search search(*this, goals, workloads, history);
  budget_clock_ = compile_time.count() > 0 ? &search.goals.budget.clock : nullptr;
  tuner::run_search(search);
  budget_clock_ = nullptr;
  spent.candidates = search.trials;
}

std::vector<Candidate> ReplayLab::candidates(const Problem& problem, Math math) {
  ++spent.ranked;
  std::vector<Candidate> ranked;
  for (const auto& [solution, time_us] : recording_.shapes.at(problem).timings) {
    const Layout layout = lay_out(problem, solution);
    if (solution.math() > math || layout.refusal != nullptr) continue;
    ranked.push_back({solution, estimate_us(layout, solution, setting.device)});
  }
  std::ranges::stable_sort(ranked, {}, &Candidate::estimate_us);
  return ranked;
}

void ReplayLab::request(const Solution& solution) {
  const std::scoped_lock lock(mutex_);
  if (budget_clock_ != nullptr && !spent.compiled.contains(solution.main_kernel().info.name))
    budget_clock_->start -= compile_time;
  for (const auto& [role, kernel] : solution.kernels) spent.compiled.insert(kernel->info.name);
}

tuner::BatchResult ReplayLab::run(int card, const tuner::Batch& batch) {
  if (before_batch) before_batch(card);
  const std::scoped_lock lock(mutex_);
  std::normal_distribution<double> normal;
  const double drift = std::exp(kDrift * normal(random_));
  const double spread = kSampleNoise / std::sqrt(batch.effort.samples);
  tuner::BatchResult result;
  for (const tuner::BatchEntry& entry : batch.entries) {
    request(entry.solution);
    tuner::Trial& trial = result.trials.emplace_back(tuner::Trial{entry.solution});
    if (mischief) trial.failure = mischief(card, batch.problem, entry.solution);
    // A wrong answer shows only in a check.
    if (trial.failure && trial.failure->outcome == Outcome::wrong && !entry.check) trial.failure.reset();
    if (trial.failure) continue;
    const double time_us = recording_.shapes.at(batch.problem).time_us(entry.solution);
    trial.timing = {time_us * drift * std::exp(spread * normal(random_)), spread, batch.effort.samples};
    if (entry.check) trial.error = 0;
    spent.checks += entry.check ? 1 : 0;
    spent.timing_us += batch.effort.samples * std::max(time_us, batch.effort.sample_us);
  }
  if (batch.vendor && vendor_us) result.vendor.usual = {vendor_us(batch.problem) * drift, vendor_spread};
  if (batch.pick) result.vendor.pick = {pick_us(batch.problem) * drift, vendor_spread};
  if (batch.algorithms) {
    result.algorithms = {batch.algorithms->all ? algorithms : kLikeliestAlgorithms,
                         Pick{{.code = describe(batch.problem)}}};
    result.algorithms.is_cut_short = cuts_algorithms_short;
    if (cuts_algorithms_short) result.algorithms.fastest = Pick{{.code = "the first"}};
    spent.queries[batch.problem] = *batch.algorithms;
    spent.timing_us += result.algorithms.timed * batch.algorithms->effort.samples *
                       std::max(pick_us(batch.problem), batch.algorithms->effort.sample_us);
  }
  ++spent.batches;
  spent.cards[batch.problem].insert(card);
  return result;
}

void ReplayLab::record(tuner::Findings findings) {
  const std::scoped_lock lock(mutex_);
  for (const Measurement& row : findings.measurements) measurements[{row.problem, row.solution.name()}] = row;
  for (const Winner& winner : findings.winners) winners[{winner.problem, winner.math}] = winner;
  for (const Winner& runner_up : findings.runners_up)
    runners_up[{runner_up.problem, runner_up.math}] = runner_up;
  for (const Winner& best : findings.bests) bests[{best.problem, best.math}] = best;
}

tuner::Loss ReplayLab::loss_of(const Winners& chosen, Math math) const {
  double chosen_us = 0, best_us = 0, worst = 0;
  for (const auto& [problem, shape] : recording_.shapes) {
    const double time_us = shape.time_us(chosen.at({problem, math}).solution);
    chosen_us += static_cast<double>(shape.calls) * time_us;
    best_us += static_cast<double>(shape.calls) * shape.best_us(math);
    worst = std::max(worst, time_us / shape.best_us(math) - 1);
  }
  return {chosen_us / best_us - 1, worst};
}

std::set<std::string> ReplayLab::kernels_served() const {
  std::set<std::string> names;
  for (const auto& [key, winner] : winners) names.insert(winner.solution.main_kernel().info.name);
  return names;
}

}  // namespace gemmsmith::test
