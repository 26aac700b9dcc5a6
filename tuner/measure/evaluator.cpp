#include "tuner/measure/evaluator.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "solutiondb/contents.h"
#include "tuner/measure/api_runner.h"
#include "tuner/measure/vendor_algorithms.h"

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
      selector_(catalogs, device->info()),
      handle_(open_handle(std::move(catalogs), device, reinterpret_cast<Counter*>(redone_.get()))),
      workbench_(device, compiler),
      compiler_(compiler) {
  workbench_.set_distribution(distribution);
}

Vendor* Evaluator::vendor() {
  if (!vendor_) vendor_ = open_vendor(device_);
  return vendor_->get();
}

Leeway Evaluator::leeway_of(const Request& request) const {
  return {selector_.choose(request).solution.compute()};
}

Runner Evaluator::counting(const Runner& runner) const {
  return [this, &runner](const Call& call) {
    device_->fill(redone_.get(), 0, sizeof(Counter), call.stream);
    runner(call);
    device_->copy(call.redone, redone_.get(), sizeof(Counter), call.stream);
  };
}

Evaluation Evaluator::evaluate(const Request& request,
                               const std::function<void(const Runner&, double, Evaluation&)>& work) {
  const Problem& problem = request.problem;
  constexpr int kMemberAlignment = 256;  // The workbench's is no worse.
  gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
  const gemmsmith_problem given = to_c(problem);
  if (gemmsmith_select(handle_.get(), &given, static_cast<gemmsmith_math>(request.math),
                       request.workspace_limit, &selection) != GEMMSMITH_OK) {
    const std::string why = gemmsmith_last_error();
    const std::string named = describe(problem) + ": ";
    return {.left_to_vendor = std::ranges::count(left_to_vendor_, problem) != 0,
            .verdict = {.detail = why.starts_with(named) ? why.substr(named.size()) : why}};
  }
  Evaluation evaluation{.match = selection.match == GEMMSMITH_MATCH_EXACT ? Match::exact : Match::predicted,
                        .kernel = selection.kernel};
  try {
    workbench_.set_problem(problem, selection.workspace_bytes);
    work(
        [&](const Call& call) {
          run_through_api(selection, scalar_type_of(problem.type, problem.out_type), call, kMemberAlignment);
        },
        selection.time_us, evaluation);
  } catch (const OutOfMemory& error) {
    evaluation.verdict = {.detail = error.what()};
  } catch (const Error& error) {
    // After a fault, nothing more runs on a GPU.
    throw Error(fmt::format("{}, by {}: {}", describe(problem), selection.kernel, error.what()));
  }
  return evaluation;
}

Evaluation Evaluator::verify(const Request& request) {
  return evaluate(request, [&](const Runner& ours, double, Evaluation& evaluation) {
    evaluation.verdict = workbench_.check(counting(ours), leeway_of(request));
  });
}

Evaluation Evaluator::bench(const Problem& problem, Math math, const BenchEffort& effort) {
  return evaluate({problem, math}, [&](const Runner& ours, double expected_us, Evaluation& evaluation) {
    evaluation.verdict = workbench_.check_sample(counting(ours), leeway_of({problem, math}));
    if (evaluation.verdict.passed) time_beside_vendor({problem, math}, ours, expected_us, effort, evaluation);
  });
}

void Evaluator::time_beside_vendor(const Request& request, const Runner& ours, double expected_us,
                                   const BenchEffort& effort, Evaluation& evaluation) {
  const Problem& problem = request.problem;
  const Runner usual = Baselines(vendor(), device_, compiler_, workbench_).runner_for(problem);
  // Its error is reported and never judged: `compute` may allow it less accuracy than we keep.
  if (usual) evaluation.vendor_error = workbench_.check_sample(usual).error;

  const Platform platform = device_->info().platform;
  const auto [choice, decision, as_lt_call] = outlook_of(selector_, request, {platform});
  Runner best_of_eight, pick;
  if (VendorAlgorithms* algorithms = usual ? vendor()->algorithms() : nullptr) {
    if (decision.fate == Fate::picks) pick = algorithms->runner_of(problem, decision.pick->algorithm);
    const auto eight = effort.screening ? algorithms->likeliest(problem) : std::vector<Runner>{};
    if (!eight.empty()) {
      // The best is timed again below, as its winning time was partly luck.
      const std::vector<Timing> trials = workbench_.time(eight, expected_us, *effort.screening);
      best_of_eight = eight[std::ranges::min_element(trials, {}, &Timing::time_us) - trials.begin()];
    }
  }
  const auto timings =
      time_those_given(workbench_, {ours, usual, best_of_eight, pick}, expected_us, effort.timing);
  const auto time_us = [&](size_t i) {
    return timings[i] ? std::optional(timings[i]->time_us) : std::nullopt;
  };
  evaluation.timing = timings[0];
  evaluation.ratio_spread = std::hypot(timings[0]->spread, timings[1].value_or(Timing{}).spread);
  evaluation.vendor_us = time_us(1);
  if (best_of_eight) evaluation.vendor_best_us = std::min(time_us(1), time_us(2));

  if (platform == Platform::cpu) return;
  evaluation.fate = pick ? Fate::picks : decision.kernel_gains ? Fate::serves : Fate::forwards;
  const bool runner_up = identity_of(choice.solution) != identity_of(selector_.choose(request).solution);
  if (evaluation.fate != Fate::serves) {
    evaluation.dropin_us = time_us(pick ? 3 : 1);
  } else if (!runner_up) {
    evaluation.dropin_us = time_us(0);
  }
}

}  // namespace gemmsmith
