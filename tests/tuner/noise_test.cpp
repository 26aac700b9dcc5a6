// Noisy timings are taken again, and show in their spread.
#include <chrono>
#include <thread>

#include "tests/support/catch.h"
#include "tuner/measure/timer.h"

namespace gemmsmith::test {
namespace {

using measure::summarise;

TEST_CASE("a spread shows scatter, slow samples that agree, and waiting for a core") {
  const std::vector<double> none(3);
  CHECK(summarise({100, 101, 99}, none).spread < 0.02);
  CHECK(summarise({100, 6300, 101}, none).time_us == 101);
  CHECK(summarise({100, 6300, 101}, none).spread < 0.02);
  CHECK(summarise({100, 150, 200}, none).spread > kNoisySpread);
  CHECK(summarise({100, 6300, 6301}, none).spread > 10);
  CHECK(summarise({6300, 6300, 6300}, {6200, 6200, 6200}).spread == 62);
}

TEST_CASE("a noisy timing is taken again only where that is asked for") {
  const auto device = open_device("cpu");
  Compiler compiler(architecture(device->info().arch));
  Workbench workbench(device, compiler);
  workbench.set_problem(packed({.m = 8, .n = 8, .k = 8}), 0);
  const bool retake = GENERATE(false, true);

  int calls = 0;
  const Runner uneven = [&calls](const Call&) {
    if (calls++ == 0) std::this_thread::sleep_for(std::chrono::milliseconds(200));
  };
  const Timing timing =
      workbench.time({uneven}, 1000, {.samples = 2, .warm_up = false, .retake_if_noisy = retake}).at(0);
  CHECK((calls > 2) == retake);
  CHECK(timing.samples == 2);
}

}  // namespace
}  // namespace gemmsmith::test
