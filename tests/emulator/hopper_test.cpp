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

Trial trial_of(const Problem& problem, std::initializer_list<const char*> kernels) {
  Trial trial{packed(problem), {"direct.1"}};
  for (const char* name : kernels) {
    const KernelPtr kernel = kernel_named(name, architecture(kArch));
    trial.solution.kernels[kernel->info.role] = kernel;
  }
  return trial;
}

TEST_CASE("wgmma kernels that swap A and B store their sums across", "[hopper]") {
  Problem problem{.type = Type::f8e4m3,
                  .out_type = Type::bf16,
                  .trans_a = Trans::transpose,
                  .scale_a = Scale::block128,
                  .scale_b = Scale::vector128,
                  .bias = true,
                  .m = 296,
                  .n = 203,
                  .k = 272};
  const Trial plain = trial_of(problem, {"wgmma_f8e4m3bf16_tn_ablock128_bvector128_m128_n128_p0_cm1_cn2_h0"});
  problem.activation = Activation::silu;
  problem.groups = 3;
  const Trial grouped =
      trial_of(problem, {"wgmma_f8e4m3bf16_tn_ablock128_bvector128_silu_groups_m256_n128_p0_cm1_cn1_h0"});
  compile_ahead({plain, grouped}, kArch);
  Random random(5);
  for (const Trial& trial : {plain, grouped})
    CHECK(what_is_wrong(trial, kArch, random_example(trial.problem, random)) == kNothing);
}

TEST_CASE("two slabs of one piece end their chunks in turn", "[hopper]") {
  const Problem kind{.type = Type::f32, .out_type = Type::f32, .compute = Compute::tf32};
  Trial trial = trial_of(kind, {"wgmma_f32_nn_tf32_m128_n96_p1_cm1_cn1_h0", "split_f32_nn_tf32_l32"});
  trial.solution.plan = "pieces.1";
  Random random(8);
  // One step; a whole chunk; and chunks with one and with several steps left over.
  for (const int64_t k : {40, 256, 520, 700}) {
    const Trial sized = with_sizes(trial, 264, 300, k).value();
    CHECK(what_is_wrong(sized, kArch, tf32_example(sized.problem, Tf32Data::scaled_along_k, random)) ==
          kNothing);
  }
  const Trial deep = with_sizes(trial, 128, 96, 600).value();
  for (const Tf32Data data : kAll<Tf32Data>) {
    INFO(name_of(data));
    CHECK(what_is_wrong(deep, kArch, tf32_example(deep.problem, data, random)) == kNothing);
  }
}

TEST_CASE("a group's tiles are right at every width", "[hopper]") {
  const Problem kind{.type = Type::bf16, .out_type = Type::bf16, .trans_a = Trans::transpose, .groups = 1};
  const Trial trial = trial_of(kind, {"wgmma_bf16_tn_groups_m256_n144_p0_cm1_cn1_h1"});
  Random random(9);
  // Tiles of 80, 96, 112, 128 and 144 columns, of which the last is ragged, full, or short of whole boxes.
  for (const int64_t n : {33, 80 + 65, 2 * 96, 112 + 96, 2 * 128 + 99, 144 + 113}) {
    const Trial sized = with_sizes(trial, 264, n, 328).value();
    Example example = random_example(sized.problem, random);
    example.group_ends = {static_cast<int32_t>(n)};
    CHECK(what_is_wrong(sized, kArch, example) == kNothing);
  }
}

TEST_CASE("wgmma streams large weights for few tokens", "[hopper]") {
  const Trial trial = trial_of(
      {.type = Type::i8, .out_type = Type::i32, .trans_a = Trans::transpose, .m = 2056, .n = 3, .k = 4096},
      {"wgmma_i8i32_tn_m64_n8_p0_cm1_cn1_h0"});
  Random random(7);
  CHECK(what_is_wrong(trial, kArch, random_example(trial.problem, random)) == kNothing);
}

TEST_CASE("Gram matrices are mirrored by wgmma's store, or else by a launch of their own", "[hopper]") {
  Random random(6);
  for (const int64_t order : {328, 203}) {
    const Trial trial = trial_of({.type = Type::f16,
                                  .out_type = Type::f16,
                                  .trans_a = Trans::transpose,
                                  .gram = true,
                                  .m = order,
                                  .n = order,
                                  .k = 72},
                                 {"wgmma_f16_tn_tri_m128_n144_p1_cm1_cn1_h1", "mirror_f16_nn_tri_e64"});
    CHECK(lay_out(trial.problem, trial.solution).launches.size() == (order % 8 == 0 ? 1 : 2));
    Example example = random_example(trial.problem, random);
    example.b = example.a;
    CHECK(what_is_wrong(trial, kArch, example) == kNothing);
  }
}

}  // namespace
}  // namespace gemmsmith::emulator
