// 8-bit types, TF32, fused activations and groups, on every family that serves them.
#include <algorithm>
#include <cmath>
#include <span>

#include "codegen/architecture.h"
#include "tests/kernels/support/float8.h"
#include "tests/kernels/support/runs.h"
#include "tests/kernels/support/special_data.h"
#include "tests/support/catch.h"
#include "tuner/candidates.h"

namespace gemmsmith::test {
namespace {

/// Comparing with it, a failed check shows what is wrong.
constexpr std::string_view kNothing;

/// Each trial of the sample on ragged problems, and then whatever `more` adds for it.
void expect_right_on(Topic topic, const std::function<void(const Trial&, std::vector<Run>&)>& more = {}) {
  for (Rig& rig : idle_rigs()) {
    Random random(5);
    std::vector<Run> runs;
    for (const Trial& sampled : sample_of(topic, rig)) {
      runs.push_back({sampled, random_example});
      for (const int largest :
           rig.is_gpu() ? std::vector{30, 70, 150, 150, 300, 300, 600} : std::vector{30, 100, 300})
        runs.push_back({resized(sampled, largest, rig.device()->info(), random)});
      if (rig.is_gpu()) runs.push_back({with_many_tiles(sampled, random), random_example});
      if (more) more(sampled, runs);
    }
    expect_right(rig, runs);
  }
}

/// Copies 32-bit words with a product that lets the next launch start at once, and stores much later.
class SlowCopy {
 public:
  SlowCopy(Rig& rig, const std::vector<std::byte>& words)
      : example_(example_of(words)),
        launcher_(rig.launcher(example_.problem, rig.fallback(example_.problem))),
        staging_(*rig.device(), example_, 0) {
    rig.device()->synchronize(staging_.call().stream);
  }

  /// Holds ones in every bit until it has run.
  [[nodiscard]] const std::byte* target() const { return static_cast<const std::byte*>(staging_.call().d); }
  void run(Stream stream) const {
    Call call = staging_.call();
    call.stream = stream;
    launcher_.run(call);
  }

 private:
  static Example example_of(const std::vector<std::byte>& words) {
    Example example(packed({.type = Type::i8,
                            .out_type = Type::i32,
                            .beta_zero = false,
                            .m = std::ssize(words) / 4,
                            .n = 1,
                            .k = 4096}));
    example.b.fill(0.0);
    example.c.bytes = words;
    example.beta = 1;
    return example;
  }

  Example example_;
  Launcher launcher_;
  Staging staging_;
};

void expect_to_wait_for_scales_and_totals(Topic topic) {
  for (Rig& rig : idle_rigs()) {
    Random random(6);
    for (const Trial& sampled : sample_of(topic, rig)) {
      const std::optional<Trial> trial = with_sizes(sampled, 96, 48, 272);
      if (!trial) continue;
      const Example example = random_example(trial->problem, random);
      std::vector<std::byte> words = example.scale_a.bytes;
      const size_t scale_b_at = round_up(std::ssize(words), 16);
      words.resize(scale_b_at);
      words.insert(words.end(), example.scale_b.bytes.begin(), example.scale_b.bytes.end());
      const size_t totals_at = words.size();
      const auto totals = std::as_bytes(std::span(example.group_ends));
      words.insert(words.end(), totals.begin(), totals.end());
      if (words.empty()) continue;

      INFO(context(rig, trial->problem, trial->solution));
      const SlowCopy copy(rig, words);
      const Launcher launcher = rig.launcher(trial->problem, trial->solution);
      const Staging staging(*rig.device(), example, launcher.layout().workspace_bytes);
      Call call = staging.call();
      call.scale_a = reinterpret_cast<const float*>(copy.target());
      call.scale_b = reinterpret_cast<const float*>(copy.target() + scale_b_at);
      call.group_ends = reinterpret_cast<const int32_t*>(copy.target() + totals_at);
      copy.run(call.stream);
      launcher.run(call);
      CHECK(what_is_wrong(example, staging) == kNothing);
    }
  }
}

}  // namespace

TEST_CASE("The tests' FP8 types have the published ranges", "[narrow]") {
  CHECK(decode_float8(Type::f8e4m3, 0x7E) == 448);
  CHECK(decode_float8(Type::f8e4m3, 0x81) == -0x1p-9);
  CHECK(std::isnan(decode_float8(Type::f8e4m3, 0xFF)));
  CHECK(decode_float8(Type::f8e5m2, 0x7B) == 57344);
  CHECK(decode_float8(Type::f8e5m2, 0x01) == 0x1p-16);
  CHECK(decode_float8(Type::f8e5m2, 0xFC) == -INFINITY);
  CHECK(decode_float8(Type::f8e4m3fnuz, 0x7F) == 240);
  CHECK(decode_float8(Type::f8e4m3fnuz, 0x01) == 0x1p-10);
  CHECK(decode_float8(Type::f8e5m2fnuz, 0xFF) == -57344);
  CHECK(std::isnan(decode_float8(Type::f8e5m2fnuz, 0x80)));
}

TEST_CASE("FP8 and INT8 products match Eigen, for every FP8 value", "[narrow]") {
  expect_right_on(Topic::narrow, [](const Trial& sampled, std::vector<Run>& runs) {
    if (!is_fp8(sampled.problem.type) || sampled.problem.out_type == Type::f16) return;
    if (const auto trial = with_sizes(sampled, 256, 256, 16))
      runs.push_back({*trial, every_fp8_product, "all FP8"});
  });
}

TEST_CASE("Scales may come from the launch before", "[narrow]") {
  expect_to_wait_for_scales_and_totals(Topic::narrow);
}

TEST_CASE("TF32 keeps its bound on any data, and puts Inf and NaN where FP32 does", "[tf32]") {
  expect_right_on(Topic::tf32, [](const Trial& sampled, std::vector<Run>& runs) {
    for (const Tf32Data data : kAll<Tf32Data>) {
      const auto example = [data](const Problem& problem, Random& random) {
        return tf32_example(problem, data, random);
      };
      for (const int64_t k : {data == Tf32Data::specials ? 72 : 8, 600}) {
        if (const auto trial = with_sizes(sampled, 136, 40, k))
          runs.push_back({*trial, example, name_of(data)});
      }
    }
  });
}

TEST_CASE("Activations and the second output match Eigen, far from zero too", "[fused]") {
  expect_right_on(Topic::fused, [](const Trial& sampled, std::vector<Run>& runs) {
    const auto large = [](const Problem& problem, Random& random) {
      Example example = random_example(problem, random);
      example.alpha = (problem.out_type == Type::f16 ? 4 : 64) * unit_of_alpha(problem);
      return example;
    };
    if (const auto trial = with_sizes(sampled, 272, 40, 144)) runs.push_back({*trial, large, "large"});
  });
}

TEST_CASE("Groups match Eigen, and no totals make a kernel write elsewhere", "[groups]") {
  using Totals = std::vector<int32_t>;
  expect_right_on(Topic::groups, [](Trial sampled, std::vector<Run>& runs) {
    sampled.problem.groups = 4;
    std::optional<Trial> trial = with_sizes(sampled, 144, 304, 144);
    if (!trial) trial = with_sizes(sampled, 146, 304, 141);  // The packed plan needs something to copy.
    REQUIRE(trial);
    for (const Totals& totals : {Totals{0, 0, 0, 0},
                                 {0, 0, 1, 303},
                                 {1, 130, 130, 131},
                                 {200, 37, 250, 3},
                                 {-1, INT32_MIN, 9, -9},
                                 {7, 305, INT32_MAX, 20}}) {
      const auto example = [totals](const Problem& problem, Random& random) {
        Example dealt = random_example(problem, random);
        dealt.group_ends = totals;
        return dealt;
      };
      runs.push_back({*trial, example});
    }
  });
}

TEST_CASE("Totals may come from the launch before", "[groups]") {
  expect_to_wait_for_scales_and_totals(Topic::groups);
}

TEST_CASE("Every device has a fallback for every kind of problem, in every layout", "[coverage]") {
  Random random(7);
  for (const char* name : {"sm_70", "sm_90", "gfx942", "gfx1100", "x86-64-v3"}) {
    for (const Topic topic : kAll<Topic>) {
      for (const Problem& kind : kinds_of(topic)) {
        const Problem problem = with_random_sizes(with_random_layout(kind, random), 100, random);
        INFO(name << " " << describe(problem));
        CHECK(std::ranges::any_of(fallbacks_for(problem, architecture(name).typical),
                                  [&](const Solution& fallback) {
                                    const Layout layout = lay_out(problem, fallback);
                                    return layout.refusal == nullptr && layout.workspace_bytes == 0;
                                  }));
      }
    }
  }
}

TEST_CASE("The general kernel compiles for each vendor with everything on, and does not spill",
          "[coverage]") {
  const Problem problem = packed({.type = Type::f8e4m3,
                                  .type_b = Type::f8e5m2,
                                  .out_type = Type::bf16,
                                  .scale_a = Scale::block128,
                                  .scale_b = Scale::vector128,
                                  .activation = Activation::swiglu,
                                  .aux = true,
                                  .groups = 2});
  for (const char* name : {"sm_75", "gfx90a", "gfx1100"}) {
    INFO(name);
    const Architecture& arch = architecture(name);
    const KernelPtr kernel = fallbacks_for(problem, arch.typical).front().kernels.at(Role::gemm);
    try {
      CHECK(Compiler(arch, 1).compile(kernel)->resources.spill_bytes == 0);
    } catch (const InputError& error) {
      report_skip(error.what());
    }
  }
}

TEST_CASE("The samples pass the workbench on large problems", "[.large]") {
  for (Rig& rig : idle_rigs()) {
    std::vector<Trial> sample;
    for (const Topic topic : kAll<Topic>)
      std::ranges::move(sample_of(topic, rig), std::back_inserter(sample));
    Random random(8);
    for (const Trial& sampled : sample) {
      const auto [problem, solution] =
          resized(sampled, rig.is_gpu() ? 4000 : 400, rig.device()->info(), random);
      INFO(context(rig, problem, solution));
      CHECK(rig.check(problem, solution).detail == kNothing);
    }
  }
}

}  // namespace gemmsmith::test
