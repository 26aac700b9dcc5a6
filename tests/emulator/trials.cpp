#include "tests/emulator/trials.h"

#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "tests/kernels/support/reference.h"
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
  const Problem& problem = trial.problem;
  const test::Example example = test::with_any_scalars(problem, random);
  const test::Passing passing = test::random_passing(problem, random);
  std::string wrong;
  try {
    ModuleCache modules(open_device(arch, loader));
    wrong =
        compare(example, run(modules.device(), example, Launcher(problem, trial.solution, modules), passing))
            .wrong;
  } catch (const Error& error) {
    wrong = error.what();
  }
  if (wrong.empty()) return wrong;
  return fmt::format("{}\n{}: {}\n{}, ld {} {} {} {}, alpha {:.3}, beta {:.3}", wrong, arch,
                     trial.solution.name(), describe(problem), problem.lda, problem.ldb, problem.ldc,
                     problem.ldd, example.alpha.real(), example.beta.real());
}

}  // namespace gemmsmith::emulator
