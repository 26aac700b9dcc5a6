#include "tests/emulator/trials.h"

#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "tests/kernels/support/staging.h"

namespace gemmsmith::emulator {

void compile_ahead(const std::vector<test::Trial>& trials, const std::string& arch) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < trials.size(); i = next++) {
      try {
        for (const auto& [role, kernel] : trials[i].solution.kernels) open_device(arch)->load(*kernel);
      } catch (const Error&) {
        continue;
      }
    }
  };
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (std::jthread& thread : threads) thread = std::jthread(work);
}

std::string what_is_wrong(const test::Trial& trial, const std::string& arch, test::Random& random,
                          const Loader& loader) {
  const test::Example example = test::with_any_scalars(trial.problem, random);
  return what_is_wrong(trial, arch, example, test::random_passing(trial.problem, random), loader);
}

std::string what_is_wrong(const test::Trial& trial, const std::string& arch, const test::Example& example,
                          test::Passing passing, const Loader& loader) {
  const Problem& problem = trial.problem;
  std::string wrong;
  try {
    ModuleCache modules(open_device(arch, loader));
    const Launcher launcher(problem, trial.solution, modules);
    const test::Staging staging(modules.device(), example, launcher.layout().workspace_bytes, passing);
    launcher.run(staging.call());
    wrong = test::what_is_wrong(example, staging);
  } catch (const Error& error) {
    wrong = error.what();
  }
  if (wrong.empty()) return wrong;
  return fmt::format("{}\n{}: {}\n{}, ld {} {} {} {}, alpha {:.3}, beta {:.3}", wrong, arch,
                     trial.solution.name(), describe(problem), problem.lda, problem.ldb, problem.ldc,
                     problem.ldd, example.alpha.real(), example.beta.real());
}

}  // namespace gemmsmith::emulator
