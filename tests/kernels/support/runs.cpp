#include "tests/kernels/support/runs.h"

#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <future>
#include <mutex>
#include <regex>
#include <thread>

#include "base/host.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

class Runs {
 public:
  Runs(Rig& rig, const std::vector<Run>& runs) : rig_(rig), runs_(runs) {}

  /// Several threads call it.
  void work() {
    for (size_t i = next_++; i < runs_.size() && !crashed_; i = next_++) {
      Random random(i);
      std::string where = context(rig_, runs_[i].trial.problem, runs_[i].trial.solution), wrong;
      try {
        wrong = attempt(runs_[i], random, where);
      } catch (const std::exception& error) {
        wrong = error.what();
      }
      const std::scoped_lock lock(mutex_);
      if (crashed_ || (!wrong.empty() && ++failures_[runs_[i].trial.solution.main_kernel().info.name] > 2))
        continue;
      INFO(where << "\n" << wrong);
      CHECK(wrong.empty());
    }
  }

  void list_failures() const {
    for (const auto& [kernel, count] : failures_) fmt::print("{} runs failed: {}\n", count, kernel);
  }

 private:
  std::string attempt(const Run& run, Random& random, std::string& where) {
    const auto& [problem, solution] = run.trial;
    const Example example = run.example(problem, random);
    const Passing passing = random_passing(problem, random);
    where += fmt::format("\n{} data, alpha {:.3}, beta {:.3}{}{}", run.data, example.alpha.real(),
                         example.beta.real(), passing.scalars_on_device ? " on the device" : "",
                         passing.in_place ? ", in place" : "");
    for (const auto& [role, kernel] : solution.kernels) rig_.compiler().submit(kernel).get();
    std::unique_lock lock(mutex_);
    const Launcher launcher = rig_.launcher(problem, solution);
    lock.unlock();
    const Staging staging(*rig_.device(), example, launcher.layout().workspace_bytes, passing);
    launch(launcher, staging.call(), where);
    return what_is_wrong(example, staging);
  }

  void launch(const Launcher& launcher, const Call& call, const std::string& where) {
    constexpr std::chrono::seconds kPatience(10);
    const std::scoped_lock lock(mutex_);
    if (crashed_) throw Error("an earlier run crashed");
    launcher.run(call);
    std::future<void> done = std::async(std::launch::async, [&] { rig_.device()->synchronize(call.stream); });
    if (done.wait_for(kPatience) == std::future_status::timeout) {
      list_failures();
      fmt::print("FAILED, as this hangs:\n{}\n", where);
      std::fflush(stdout);
      std::_Exit(1);  // Nothing can end a kernel, and destructors would wait for it.
    }
    try {
      done.get();
    } catch (const Error& error) {
      crashed_ = true;
      FAIL_CHECK(where << "\ncrashed: " << error.what());
    }
  }

  Rig& rig_;
  const std::vector<Run>& runs_;
  std::atomic<size_t> next_ = 0;
  std::atomic<bool> crashed_ = false;
  std::mutex mutex_;  ///< For launches, the rig and Catch.
  std::map<std::string, int> failures_;
};

}  // namespace

std::vector<Trial> sample_of(Topic topic, Rig& rig) {
  const bool thorough = rig.is_gpu() || !environment("GEMMSMITH_TEST_SAMPLE").empty();
  std::vector<Trial> sample = (thorough ? thorough_sample : brief_sample)(topic, rig.device()->info());
  const std::regex wanted(environment("GEMMSMITH_TEST_KERNEL"));
  std::erase_if(sample,
                [&](const Trial& trial) { return !std::regex_search(trial.solution.name(), wanted); });
  for (const Trial& trial : sample) rig.queue(trial.solution);
  return sample;
}

void expect_right(Rig& rig, const std::vector<Run>& runs) {
  Runs shared(rig, runs);
  std::vector<std::jthread> threads(usable_cores());
  for (std::jthread& thread : threads) thread = std::jthread([&shared] { shared.work(); });
  threads.clear();
  shared.list_failures();
}

}  // namespace gemmsmith::test
