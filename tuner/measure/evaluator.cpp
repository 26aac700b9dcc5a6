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

}  // namespace

Evaluator::Evaluator(std::vector<Catalog> catalogs, const std::shared_ptr<Device>& device, Compiler& compiler,
                     Distribution distribution)
    : device_(device),
      redone_(device->allocate(sizeof(Counter))),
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

Evaluation Evaluator::evaluate(const Request& request, const std::optional<BenchEffort>& effort) {
  const Problem& problem = request.problem;
  constexpr int kMemberAlignment = 256;  // The workbench's is no worse.
  gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
  const gemmsmith_problem given = to_c(problem);
  if (gemmsmith_select(handle_.get(), &given, static_cast<gemmsmith_math>(request.math),
                       request.workspace_limit, &selection) != GEMMSMITH_OK) {
    const std::string why = gemmsmith_last_error();
    const std::string named = describe(problem) + ": ";
    const Choice choice = selector_.choose(request);
    return {.left_to_vendor = choice.basis == Basis::pin && choice.match == Match::none,
            .verdict = {.detail = why.starts_with(named) ? why.substr(named.size()) : why}};
  }
  Evaluation evaluation{.match = selection.match == GEMMSMITH_MATCH_EXACT ? Match::exact : Match::predicted,
                        .kernel = selection.kernel};
  const Runner ours = [&](const Call& call) {
    run_through_api(selection, scalar_type_of(problem.type, problem.out_type), call, kMemberAlignment);
  };
  // It passes on the handle's count of redone outputs.
  const Runner counting = [&](const Call& call) {
    device_->fill(redone_.get(), 0, sizeof(Counter), call.stream);
    ours(call);
    device_->copy(call.redone, redone_.get(), sizeof(Counter), call.stream);
  };
  try {
    workbench_.set_problem(problem, selection.workspace_bytes);
    const Leeway leeway{selector_.choose(request).solution.compute()};
    evaluation.verdict =
        effort ? workbench_.check_sample(counting, leeway) : workbench_.check(counting, leeway);
    if (effort && evaluation.verdict.passed)
      time_beside_vendor(request, ours, selection.time_us, *effort, evaluation);
  } catch (const OutOfMemory& error) {
    evaluation.verdict = {.detail = error.what()};
  } catch (const Error& error) {
    // After a fault, nothing more runs on a GPU.
    throw Error(fmt::format("{}, by {}: {}", describe(problem), selection.kernel, error.what()));
  }
  return evaluation;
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
  evaluation.timing = timings[0];
  evaluation.ratio_spread = std::hypot(timings[0]->spread, timings[1].value_or(Timing{}).spread);
  evaluation.vendor_us = time_of(timings[1]);
  if (best_of_eight) evaluation.vendor_best_us = std::min(time_of(timings[1]), time_of(timings[2]));

  if (platform == Platform::cpu) return;
  evaluation.fate = pick ? Fate::picks : decision.kernel_gains ? Fate::serves : Fate::forwards;
  const bool runner_up = identity_of(choice.solution) != identity_of(selector_.choose(request).solution);
  if (evaluation.fate != Fate::serves) {
    evaluation.dropin_us = time_of(timings[pick ? 3 : 1]);
  } else if (!runner_up) {
    evaluation.dropin_us = time_of(timings[0]);
  }
}

}  // namespace gemmsmith
