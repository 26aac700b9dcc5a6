#include "tuner/measure/evaluator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tuner/measure/api_runner.h"

namespace gemmsmith {
namespace {

using Counter = unsigned long long;

std::vector<Problem> pinned_to_vendor(const std::vector<Catalog>& catalogs) {
  std::vector<Problem> problems;
  for (const Catalog& catalog : catalogs) {
    for (const Pin& pin : catalog.pins) {
      if (!pin.solution) problems.push_back(pin.problem);
    }
  }
  return problems;
}

}  // namespace

Evaluator::Evaluator(std::vector<Catalog> catalogs, const std::shared_ptr<Device>& device, Compiler& compiler,
                     Distribution distribution)
    : device_(device),
      redone_(device->allocate(sizeof(Counter))),
      left_to_vendor_(pinned_to_vendor(catalogs)),
      handle_(open_handle(std::move(catalogs), device, reinterpret_cast<Counter*>(redone_.get()))),
      workbench_(device, compiler) {
  workbench_.set_distribution(distribution);
}

Vendor* Evaluator::vendor() {
  if (!vendor_) vendor_ = open_vendor(device_);
  return vendor_->get();
}

Runner Evaluator::counting(const Runner& runner) const {
  return [this, &runner](const Call& call) {
    device_->fill(redone_.get(), 0, sizeof(Counter), call.stream);
    runner(call);
    device_->copy(call.redone, redone_.get(), sizeof(Counter), call.stream);
  };
}

Evaluation Evaluator::evaluate(const Problem& problem, Math math,
                               const std::function<void(const Runner&, double, Evaluation&)>& work) {
  constexpr int kMemberAlignment = 256;  // The workbench's is no worse.
  gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
  if (select(*handle_, {problem, math}, selection) != GEMMSMITH_OK) {
    const std::string why = gemmsmith_last_error();
    const std::string named = describe(problem) + ": ";
    return {.left_to_vendor = std::ranges::count(left_to_vendor_, problem) != 0,
            .verdict = {.detail = why.starts_with(named) ? why.substr(named.size()) : why}};
  }
  Evaluation evaluation{.match = selection.match == GEMMSMITH_MATCH_EXACT ? Match::exact : Match::predicted,
                        .kernel = selection.kernel};
  try {
    workbench_.set_problem(problem, selection.workspace_bytes);
    work([&](const Call& call) { run_through_api(selection, problem.type, call, kMemberAlignment); },
         selection.time_us, evaluation);
  } catch (const OutOfMemory& error) {
    evaluation.verdict = {.detail = error.what()};
  } catch (const Error& error) {
    // After a fault, nothing more runs on a GPU.
    throw Error(fmt::format("{}, by {}: {}", describe(problem), selection.kernel, error.what()));
  }
  return evaluation;
}

Evaluation Evaluator::verify(const Problem& problem, Math math) {
  return evaluate(problem, math, [this](const Runner& ours, double, Evaluation& evaluation) {
    evaluation.verdict = workbench_.check(counting(ours));
  });
}

Evaluation Evaluator::bench(const Problem& problem, Math math, const BenchEffort& effort) {
  return evaluate(problem, math, [&](const Runner& ours, double expected_us, Evaluation& evaluation) {
    evaluation.verdict = workbench_.check_sample(counting(ours));
    if (!evaluation.verdict.passed) return;

    std::vector<Runner> runners{ours};
    if (const Runner usual = vendor() == nullptr ? nullptr : vendor()->default_runner(problem)) {
      // Its error is reported and never judged: `compute` may allow it less accuracy than we keep.
      evaluation.vendor_error = workbench_.check_sample(usual).error;
      runners.push_back(usual);
      const auto picks = effort.screening ? vendor()->heuristic_runners(problem) : std::vector<Runner>{};
      if (!picks.empty()) {
        // The best pick is timed again below, as its winning time was partly luck.
        const std::vector<Timing> trials = workbench_.time(picks, expected_us, *effort.screening);
        runners.push_back(picks[std::ranges::min_element(trials, {}, &Timing::time_us) - trials.begin()]);
      }
    }
    const std::vector<Timing> timings = workbench_.time(runners, expected_us, effort.timing);
    evaluation.timing = timings[0];
    evaluation.ratio_spread = std::hypot(timings[0].spread, timings.size() > 1 ? timings[1].spread : 0);
    if (timings.size() > 1) evaluation.vendor_us = timings[1].time_us;
    if (timings.size() > 2) evaluation.vendor_best_us = std::min(timings[1].time_us, timings[2].time_us);
  });
}

}  // namespace gemmsmith
