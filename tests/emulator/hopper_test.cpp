// The wgmma family on the emulator. GEMMSMITH_TEST_SAMPLE runs all that a GPU would, and
// GEMMSMITH_TEST_KERNEL keeps to the solutions whose names match it.
#include <fmt/core.h>

#include <regex>

#include "base/host.h"
#include "codegen/generator.h"
#include "tests/emulator/trials.h"
#include "tests/kernels/support/special_data.h"
#include "tests/kernels/support/topics.h"
#include "tests/support/catch.h"

namespace gemmsmith::emulator {
namespace {

using namespace test;

const std::string kArch = "sm_90";

/// One kernel for each main loop, epilogue and way of storing.
std::set<std::string> features_of(const Trial& trial) {
  const auto& [problem, solution] = trial;
  std::set<std::string> features;
  for (const std::string& trait : traits_of(trial)) {
    features.insert(trait);
    if (trait != "gated" && trait != "groups" && trait != "aux") continue;
    features.insert(fmt::format("{} {}", trait, is_half(problem.out_type) && solution.settings.splits == 1));
  }
  return features;
}

std::vector<Trial> wgmma_sample() {
  const bool thorough = !environment("GEMMSMITH_TEST_SAMPLE").empty();
  const std::regex wanted(environment("GEMMSMITH_TEST_KERNEL"));
  const DeviceInfo& device = architecture(kArch).typical;
  std::vector<Trial> pool;
  for (const Topic topic : kAll<Topic>) {
    std::ranges::copy_if(thorough ? thorough_sample(topic, device) : trials_of(topic, device, 200),
                         std::back_inserter(pool), [&](const Trial& trial) {
                           return family_of(trial.solution.main_kernel()) == "wgmma" &&
                                  std::regex_search(trial.solution.name(), wanted);
                         });
  }
  return thorough ? pool : covering(pool, features_of);
}

TEST_CASE("wgmma kernels match Eigen on 8-bit types, TF32, activations and groups", "[hopper]") {
  const std::vector<Trial> sample = wgmma_sample();
  REQUIRE_FALSE(sample.empty());
  compile_ahead(sample, kArch);
  Random random(4);
  for (const Trial& sampled : sample) {
    // Several tiles for each block, and several chunks of K.
    const Trial large = with_sizes(sampled, 512, 272, 528).value_or(sampled);
    CHECK(what_is_wrong(large, kArch, random_example(large.problem, random)) == kNothing);
    for (const int largest : {30, 150, 300})
      CHECK(what_is_wrong(resized(sampled, largest, architecture(kArch).typical, random), kArch, random) ==
            kNothing);
    const Problem& kind = sampled.problem;
    const std::optional<Trial> deep = with_sizes(sampled, 40, 40, 600);
    if (!deep || kind.compute != Compute::tf32 || kind.activation != Activation::none || kind.groups != 0)
      continue;
    for (const Tf32Data data : kAll<Tf32Data>) {
      INFO(name_of(data));
      CHECK(what_is_wrong(*deep, kArch, tf32_example(deep->problem, data, random)) == kNothing);
    }
  }
}

}  // namespace
}  // namespace gemmsmith::emulator
