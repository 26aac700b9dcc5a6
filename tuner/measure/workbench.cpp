#include "tuner/measure/workbench.h"

#include <fmt/core.h>

#include <optional>

#include "problems/support.h"
#include "tuner/measure/checker.h"
#include "tuner/measure/timer.h"

namespace gemmsmith {

struct Workbench::State {
  State(std::shared_ptr<Device> device, Compiler& compiler) : instruments(std::move(device), compiler) {}

  measure::Instruments instruments;
  std::optional<measure::Checker> checker{instruments};
  std::optional<measure::Timer> timer{instruments};
  Distribution distribution = Distribution::uniform;
};

Workbench::Workbench(std::shared_ptr<Device> device, Compiler& compiler)
    : state_(std::make_unique<State>(std::move(device), compiler)) {}

Workbench::~Workbench() = default;

void Workbench::set_distribution(Distribution distribution) { state_->distribution = distribution; }

void Workbench::set_problem(const Problem& problem, size_t workspace_bytes) {
  if (const auto why = why_unsupported(problem)) throw Error(*why);
  // An operating system grants each operand alone, and kills the process only once they are filled.
  constexpr size_t kWorthAsking = size_t{256} << 20U;
  const size_t needed =
      measure::Checker::bytes_for(problem) + state_->timer->bytes_for(problem) + workspace_bytes;
  const Device& device = state_->instruments.device();
  if (needed > kWorthAsking && needed > device.free_bytes()) {
    state_->instruments.device().synchronize(state_->instruments.stream());
    state_->checker.emplace(state_->instruments);  // Frees what earlier problems took.
    state_->timer.emplace(state_->instruments);
    if (const size_t free = device.free_bytes(); needed > free) {
      throw OutOfMemory(fmt::format("checking and timing it takes {} MiB, but only {} MiB are free",
                                    needed >> 20U, free >> 20U));
    }
  }
  if (!measure::is_linear(problem)) state_->instruments.prepare_to_recompute();
  state_->checker->set_problem(problem, workspace_bytes);
  state_->timer->set_problem(problem, state_->checker->workspace());
}

std::vector<Timing> Workbench::time(const std::vector<Runner>& runners, double expected_us,
                                    const Effort& effort) {
  return state_->timer->time(runners, expected_us, effort, state_->distribution);
}

Verdict Workbench::check(const Runner& runner, const Leeway& leeway) {
  const std::string detail = state_->checker->on_integers(runner, leeway);
  return detail.empty() ? check_sample(runner, leeway) : Verdict{.detail = detail};
}

Verdict Workbench::check_sample(const Runner& runner, const Leeway& leeway) {
  return state_->checker->on_random_data(runner, leeway, state_->distribution);
}

}  // namespace gemmsmith
