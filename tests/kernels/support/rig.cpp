#include "tests/kernels/support/rig.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "tests/support/catch.h"
#include "tuner/candidates.h"
#include "tuner/measure/api_runner.h"

namespace gemmsmith::test {
namespace {

std::deque<Rig> open_rigs() {
  std::deque<Rig> opened;
  if (const char* name = std::getenv("GEMMSMITH_TEST_DEVICE")) {
    opened.emplace_back(name);
    return opened;
  }
  for (const PlatformDevices& found : find_devices()) {
    if (found.names.empty()) {
      report_skip(fmt::format("kernels on {}: {}", name_of(found.platform), found.why_none));
    } else {
      opened.emplace_back(found.names.front());
    }
  }
  return opened;
}

}  // namespace

Rig::Rig(std::string name)
    : name_(std::move(name)),
      device_(open_device(name_)),
      compiler_(architecture(device_->info().arch)),
      modules_(device_),
      workbench_(device_, compiler_) {}

void Rig::queue_fallbacks() {
  for (const Problem& kind : operations_and_types()) {
    for (const Solution& solution : fallbacks_for(kind, device_->info())) queue(solution);
  }
}

const std::vector<Trial>& Rig::sample() {
  if (sample_.empty()) {
    const char* more = std::getenv("GEMMSMITH_TEST_SAMPLE");
    sample_ = covering_sample(device_->info(), more == nullptr ? 0 : std::stoll(more));
    for (const Trial& trial : sample_) queue(trial.solution);
  }
  return sample_;
}

std::vector<Solution> Rig::one_of_each_kind(const Problem& problem,
                                            const std::vector<std::string>& parameters) {
  const auto is_queued = [this](const Solution& solution) {
    return queued_.contains(solution.main_kernel().info.name);
  };
  std::map<std::string, Solution> by_kind;
  for (const Candidate& candidate : candidates_for(problem, Math::split, device_->info()).ranked) {
    const Solution& solution = candidate.solution;
    std::string kind = kind_of(solution);
    for (const auto& [key, value] : solution.main_kernel().info.parameters) {
      if (std::ranges::count(parameters, key) != 0) kind += fmt::format(" {}", value);
    }
    const auto [kept, is_first] = by_kind.try_emplace(kind, solution);
    if (!is_first && !is_queued(kept->second) && is_queued(solution)) kept->second = solution;
  }
  std::vector<Solution> solutions;
  for (const auto& [kind, solution] : by_kind) queue(solutions.emplace_back(solution));
  return solutions;
}

Solution Rig::fallback(const Problem& problem) {
  for (const Solution& solution : fallbacks_for(problem, device_->info())) {
    if (lay_out(problem, solution).refusal == nullptr) return compiled(solution);
  }
  throw Error("no fallback runs " + describe(problem));
}

void Rig::queue(const Solution& solution) {
  for (const auto& [role, kernel] : solution.kernels) {
    if (queued_.insert(kernel->info.name).second) compiler_.submit(kernel);
  }
}

Solution Rig::compiled(Solution solution) {
  for (auto& [role, kernel] : solution.kernels) {
    if (!kernel->code.empty()) continue;
    queued_.insert(kernel->info.name);
    kernel = compiler_.compile(kernel);
  }
  return solution;
}

Launcher Rig::launcher(const Problem& problem, const Solution& solution) {
  return {problem, compiled(solution), modules_};
}

Verdict Rig::check(const Problem& problem, const Solution& solution) {
  const Launcher loaded = launcher(problem, solution);
  workbench_.set_problem(problem, loaded.layout().workspace_bytes);
  return workbench_.check([&loaded](const Call& call) { loaded.run(call); }, {solution.compute()});
}

std::deque<Rig>& idle_rigs() {
  static std::deque<Rig> all = open_rigs();
  return all;
}

std::deque<Rig>& rigs() {
  static std::once_flag queued;
  std::call_once(queued, [] {
    for (Rig& rig : idle_rigs()) {
      if (!rig.is_gpu()) continue;
      rig.sample();
      rig.queue_fallbacks();
    }
  });
  return idle_rigs();
}

Pinned::Pinned(Rig& rig, const Problem& problem, const Solution& solution)
    : device_(*rig.device()),
      type_(scalar_type_of(problem.type, problem.out_type)),
      splits_k_(solution.settings.splits > 1),
      handle_(
          open_handle({{device_.info(), {}, {{problem, rig.compiled(solution)}}, {rig.fallback(problem)}}},
                      rig.device())) {
  const gemmsmith_problem described = to_c(problem);
  if (gemmsmith_select(handle(), &described, GEMMSMITH_MATH_SPLIT, SIZE_MAX, &selection_) != GEMMSMITH_OK) {
    throw Error(gemmsmith_last_error());
  }
  if (selection_.kernel != solution.main_kernel().info.name) {
    throw Error(fmt::format("the library passed over the pin, for {}", selection_.kernel));
  }
}

void Pinned::run(const Call& call, Passing passing) const {
  run_through_api(selection_, type_, call, passing.misalignment == 0 ? 256 : 0);
}

Matrices Pinned::run(const Example& example, Passing passing) const {
  const Staging staging(device_, example, workspace_bytes(), passing);
  run(staging.call(), passing);
  return staging.result();
}

std::string context(const Rig& rig, const Problem& p, const Solution& solution) {
  return fmt::format("{}: {}, {}, ld {} {} {} {}, strides {} {} {} {}, beta {}\n{}", rig.name(), describe(p),
                     name_of(p.batch_kind), p.lda, p.ldb, p.ldc, p.ldd, p.stride_a, p.stride_b, p.stride_c,
                     p.stride_d, p.beta_zero ? "zero" : "nonzero", solution.name());
}

}  // namespace gemmsmith::test
