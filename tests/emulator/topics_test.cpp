// 8-bit types, TF32, fused activations and groups on the emulator.
// GEMMSMITH_TEST_SAMPLE runs all that a GPU would, and GEMMSMITH_TEST_ARCH names another GPU than sm_90.
#include "tests/kernels/support/topics.h"

#include <fmt/core.h>

#include "base/host.h"
#include "codegen/generator.h"
#include "runtime/tensor_views.h"
#include "tests/emulator/trials.h"
#include "tests/kernels/support/special_data.h"
#include "tests/support/catch.h"

namespace gemmsmith::emulator {
namespace {

using namespace test;

bool is_emulated(const Trial& trial) {
  return !takes_tensor_maps(trial.solution.main_kernel().info) &&
         family_of(trial.solution.main_kernel()) != "cdna";
}

/// The fma and mma families share their loaders and stores, so either may stand for both.
std::set<std::string> features_of(const Trial& trial) {
  const auto& [problem, solution] = trial;
  const KernelInfo& kernel = solution.main_kernel().info;
  const std::string family = family_of(solution.main_kernel());
  const std::string loader = family == "stream"         ? family
                             : kernel.mirrors           ? "general"
                             : kernel.signature.trans_a ? "K-major"
                                                        : "M-major";
  const char* split = solution.has(Role::reduce)     ? "reduced"
                      : solution.settings.splits > 1 ? "clustered"
                                                     : "whole";
  std::set<std::string> features;
  for (const std::string& trait : traits_of(trial)) {
    features.insert({trait, family});
    if (trait == "gated" || trait == "groups") features.insert({trait + loader, trait + split});
    if (trait.starts_with("i8")) features.insert(trait + (solution.has(Role::reduce) ? split : ""));
  }
  if (solution.has(Role::pack) && problem.groups != 0) features.emplace("packed groups");
  return features;
}

std::vector<Trial> sample_for(const std::string& arch) {
  const bool thorough = !environment("GEMMSMITH_TEST_SAMPLE").empty();
  const DeviceInfo& device = architecture(arch).typical;
  std::vector<Trial> pool;
  for (const Topic topic : kAll<Topic>) {
    std::ranges::copy_if(thorough ? thorough_sample(topic, device) : trials_of(topic, device, 100),
                         std::back_inserter(pool), is_emulated);
  }
  return thorough ? pool : covering(pool, features_of);
}

TEST_CASE("8-bit types, activations and groups match Eigen", "[narrow][fused][groups]") {
  const std::string arch =
      environment("GEMMSMITH_TEST_ARCH").empty() ? "sm_90" : environment("GEMMSMITH_TEST_ARCH");
  const std::vector<Trial> sample = sample_for(arch);
  compile_ahead(sample, arch);
  Random random(2);
  for (const Trial& sampled : sample) {
    const Trial first = sampled.problem.m * sampled.problem.n <= 120 * 120
                            ? sampled
                            : with_sizes(sampled, 144, 48, 400).value_or(sampled);
    CHECK(what_is_wrong(first, arch, random_example(first.problem, random)) == kNothing);
    for (const int largest : {30, 70, 150})
      CHECK(what_is_wrong(resized(sampled, largest, architecture(arch).typical, random), arch, random) ==
            kNothing);
  }
}

TEST_CASE("TF32 keeps its bound on any data, which truncation would not", "[tf32]") {
  const std::string arch = "sm_80";
  const std::vector<Trial> pool = trials_of(Topic::tf32, architecture(arch).typical, 100);
  const auto found = std::ranges::find_if(pool, [](const Trial& trial) {
    return trial.solution.compute() == Compute::tf32 && trial.solution.kernels.size() == 1;
  });
  REQUIRE(found != pool.end());
  Trial trial = with_sizes(*found, 24, 16, 72).value();
  Random random(3);
  for (const Tf32Data data : kAll<Tf32Data>) {
    INFO(name_of(data));
    CHECK(what_is_wrong(trial, arch, tf32_example(trial.problem, data, random)) == kNothing);
  }

  Kernel truncating = trial.solution.main_kernel();
  truncating.source =
      "#define round_to_tf32 bit_cast<u32>\n" + generate_source(truncating.info.name, architecture(arch));
  trial.solution.kernels[Role::gemm] = std::make_shared<Kernel>(truncating);
  CHECK_THAT(what_is_wrong(trial, arch, tf32_example(trial.problem, Tf32Data::below_a_step, random)),
             holds("is not within"));
}

}  // namespace
}  // namespace gemmsmith::emulator
