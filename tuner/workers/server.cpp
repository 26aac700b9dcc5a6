// The worker process: it checks and times what it is sent, and decides nothing.

#include <fmt/core.h>

#include <utility>

#include "runtime/vendors/dialects.h"
#include "tuner/measure/baselines.h"
#include "tuner/workers/protocol.h"

namespace gemmsmith::tuner {
namespace {

/// A solution could not be loaded or laid out. Nothing has run, so the device is unharmed.
struct NotLaunched : Error {
  using Error::Error;
};

class Server {
 public:
  explicit Server(const std::string& device)
      : device_(open_device(device)),
        compiler_(architecture(device_->info().arch)),
        modules_(device_),
        workbench_(device_, compiler_),
        vendor_(open_vendor(device_)),
        baselines_(vendor_.get(), device_, compiler_, workbench_) {}

  Reply answer(const WorkerRequest& request) {
    for (const KernelPtr& kernel : request.new_kernels) kernels_[kernel->id] = kernel;
    switch (request.action) {
      case Action::stage:
        return stage(*request.problem, request.workspace_bytes);
      case Action::check:
        return check(solution_of(request.solutions.at(0)));
      case Action::time:
        return time(request);
      case Action::pick:
        return pick(request.algorithms);
      case Action::open:
        break;
    }
    return {.device = device_->info(),
            .versions = {.driver = device_->driver_version(), .vendor = vendor_ ? vendor_->version() : ""},
            .vendor_handicap = vendor_ ? vendor_->handicap() : ""};
  }

 private:
  Reply stage(const Problem& problem, size_t workspace_bytes) {
    problem_ = problem;
    workbench_.set_problem(problem, workspace_bytes);
    // The checker's first run loads its code, which must not count against a candidate's deadline.
    if (!std::exchange(checker_has_run_, true)) workbench_.check([](const Call&) {});
    return {};
  }

  Reply check(const Solution& solution) {
    const Verdict verdict = workbench_.check(runner_of(solution), {solution.compute()});
    if (!verdict.passed) return {.failure = Failure{Outcome::wrong, verdict.detail}};
    return {.error = verdict.error};
  }

  Reply time(const WorkerRequest& request) {
    std::vector<Runner> runners = request.vendor ? vendors_runners(request.pick) : std::vector<Runner>(3);
    for (const auto& reference : request.solutions) runners.push_back(runner_of(solution_of(reference)));
    const auto timings = time_those_given(workbench_, runners, request.expected_us, request.effort);
    Reply reply{.vendor = {timings[0], timings[1], timings[2]}};
    for (size_t i = 3; i < timings.size(); ++i) reply.timings.push_back(timings[i].value_or(Timing{}));
    return reply;
  }

  /// One for each of VendorTimings; some may be empty.
  std::vector<Runner> vendors_runners(const std::optional<Algorithm>& pick) {
    std::vector<Runner> runners(3);
    runners[0] = baselines_.runner_for(problem_);
    VendorAlgorithms* algorithms = runners[0] ? vendor_->algorithms() : nullptr;
    if (algorithms == nullptr) return runners;
    // cuBLAS's default is nearly always cuBLASLt's, so timing both everywhere would be a waste.
    if (blas::is_classic(problem_) && (pick || device_->info().platform == Platform::hip))
      runners[1] = algorithms->lt_default(problem_);
    if (pick) runners[2] = algorithms->runner_of(problem_, *pick);
    return runners;
  }

  Reply pick(const AlgorithmQuery& query) {
    VendorAlgorithms* algorithms = vendor_ ? vendor_->algorithms() : nullptr;
    if (algorithms == nullptr) return {};
    return {.algorithms =
                algorithms->find_fastest(problem_, query, workbench_, vendor_->default_runner(problem_))};
  }

  [[nodiscard]] Solution solution_of(const SolutionReference& reference) const {
    Solution solution{.plan = reference.plan, .settings = reference.settings};
    for (const auto& [role, id] : reference.kernels) solution.kernels[role] = kernels_.at(id);
    return solution;
  }

  Runner runner_of(const Solution& solution) try {
    const auto launcher = std::make_shared<Launcher>(problem_, solution, modules_);
    return [launcher](const Call& call) { launcher->run(call); };
  } catch (const Error& error) {
    throw NotLaunched(error.what());
  }

  std::shared_ptr<Device> device_;
  Compiler compiler_;
  ModuleCache modules_;
  Workbench workbench_;
  std::unique_ptr<Vendor> vendor_;
  Baselines baselines_;
  std::map<std::string, KernelPtr> kernels_;
  bool checker_has_run_ = false;
  Problem problem_;
};

const WorkerRole kTune("tune", [](const Channel& coordinator) {
  std::optional<Server> server;
  const auto answer = [&server](const WorkerRequest& request) -> Reply {
    try {
      if (!server) server.emplace(request.device);
      return server->answer(request);
    } catch (const OutOfMemory& error) {
      return {.failure = Failure{Outcome::out_of_memory, error.what()}};
    } catch (const NotLaunched& error) {
      return {.failure = Failure{Outcome::faulted, error.what()}};
    } catch (const std::exception& error) {
      return {.failure = Failure{Outcome::faulted, error.what()}, .worker_lost = true};
    }
  };
  while (const auto message = coordinator.receive())
    coordinator.send(to_message(answer(to_request(*message))));
});

Reply await_reply(Worker& worker, double timeout) {
  const auto lost = [](Outcome outcome, std::string detail) {
    return Reply{.failure = Failure{outcome, std::move(detail)}, .worker_lost = true};
  };
  try {
    if (const auto message = worker.receive(std::chrono::duration<double>(timeout)))
      return to_reply(*message);
    return lost(Outcome::timed_out, fmt::format("no answer within {:.1f} s", timeout));
  } catch (const WorkerKilled& error) {
    return lost(Outcome::out_of_memory, error.what());
  } catch (const WorkerLost& error) {
    return lost(Outcome::faulted, error.what());
  }
}

}  // namespace

Link local_link() {
  return [worker = std::shared_ptr<Worker>()](const WorkerRequest& request, double timeout) mutable {
    if (!worker) worker = std::make_shared<Worker>(kTune);
    worker->send(to_message(request));
    Reply reply = await_reply(*worker, timeout);
    if (reply.worker_lost) worker.reset();
    return reply;
  };
}

}  // namespace gemmsmith::tuner
