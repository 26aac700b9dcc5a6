#include "tuner/measure/workbench.h"

#include "tuner/measure/checker.h"
#include "tuner/measure/timer.h"

namespace gemmsmith {

struct Workbench::State {
  State(std::shared_ptr<Device> device, Compiler& compiler) : instruments(std::move(device), compiler) {}

  measure::Instruments instruments;
  measure::Checker checker{instruments};
  measure::Timer timer{instruments};
  Distribution distribution = Distribution::uniform;
};

Workbench::Workbench(std::shared_ptr<Device> device, Compiler& compiler)
    : state_(std::make_unique<State>(std::move(device), compiler)) {}

Workbench::~Workbench() = default;

void Workbench::set_distribution(Distribution distribution) { state_->distribution = distribution; }

void Workbench::set_problem(const Problem& problem, size_t workspace_bytes) {
  state_->checker.set_problem(problem, workspace_bytes);
  state_->timer.set_problem(problem, state_->checker.workspace());
}

std::vector<Timing> Workbench::time(const std::vector<Runner>& runners, double expected_us,
                                    const Effort& effort) {
  return state_->timer.time(runners, expected_us, effort, state_->distribution);
}

Verdict Workbench::check(const Runner& runner) {
  const std::string detail = state_->checker.on_integers(runner);
  return detail.empty() ? check_sample(runner) : Verdict{.detail = detail};
}

Verdict Workbench::check_sample(const Runner& runner) {
  return state_->checker.on_random_data(runner, state_->distribution);
}

}  // namespace gemmsmith
