// The machine code of every family and plan, against Eigen. GEMMSMITH_TEST_SAMPLE=N runs each architecture's
// whole covering sample, and N more.
#include <fmt/core.h>

#include <cstdlib>
#include <set>

#include "base/text.h"
#include "tests/cdna/amd_compiler.h"
#include "tests/cdna/loader.h"
#include "tests/emulator/trials.h"
#include "tests/kernels/support/reference.h"
#include "tests/support/catch.h"
#include "tuner/candidates.h"

namespace gemmsmith::cdna {
namespace {

using emulator::kNothing;
using emulator::what_is_wrong;
using test::holds;
using test::Random;
using test::Trial;

/// Each architecture runs every family in every plan, and every MFMA. The rest they share out.
std::set<std::string> features_of(const Trial& trial, const std::string& arch) {
  const auto& [problem, solution] = trial;
  const std::string family = test::family_of(solution.main_kernel());
  std::set<std::string> features{
      fmt::format("{} {} {}", arch, family, solution.plan), test::kind_of(solution),
      fmt::format("{} {} {}", family, solution.plan, solution.main_kernel().info.signature.triangle),
      fmt::format("{} {}", family, name_of(problem.op)), fmt::format("{} {}", family, name_of(problem.type))};
  if ((family == "mma" || family == "cdna") && !is_complex(problem.type))
    features.insert(fmt::format("{} {} {}", arch, family, name_of(problem.type)));
  if (family == "cdna")
    features.insert(
        fmt::format("cdna {} {} {}", name_of(problem.batch_kind), problem.batch > 1, problem.bias));
  for (const auto& [role, kernel] : solution.kernels) features.insert(arch + " " + test::family_of(*kernel));
  return features;
}

std::vector<Trial> sample_for(const std::string& arch, std::set<std::string>& covered) {
  const char* more = std::getenv("GEMMSMITH_TEST_SAMPLE");
  std::vector<Trial> sample =
      test::covering_sample(architecture(arch).typical, more != nullptr ? std::stoi(more) : 0);
  std::erase_if(sample, [&](const Trial& trial) {
    const size_t before = covered.size();
    covered.merge(features_of(trial, arch));
    return covered.size() == before && more == nullptr;
  });
  return sample;
}

TEST_CASE("the machine code of every family and plan matches Eigen") {
  std::set<std::string> covered;
  for (const std::string arch : {"gfx942", "gfx950", "gfx90a"}) {
    const auto compiler = AmdCompiler::open(arch);
    if (!compiler) continue;
    const std::vector<Trial> sample = sample_for(arch, covered);
    std::vector<KernelPtr> kernels;
    for (const Trial& trial : sample) {
      for (const auto& [role, kernel] : trial.solution.kernels) kernels.push_back(kernel);
    }
    compiler->compile_ahead(kernels);

    Random random(2);
    for (const auto& [problem, solution] : sample) {
      const Trial compiled{problem, compiler->compiled(solution)};
      for (const int largest : {30, 120}) {
        const Trial trial = resized(compiled, largest, architecture(arch).typical, random);
        CHECK(what_is_wrong(trial, arch, random, loader()) == kNothing);
      }
    }
    for (const char* feature : {" fma direct.1", " mma direct.1", " mma packed.1", " solve trsm.1", " pack",
                                " reduce", " cdna direct.1", " cdna packed.1", " cdna f16", " cdna bf16",
                                " cdna f32", " cdna f64", " mma f16", " mma bf16", " mma f32", " mma f64"}) {
      INFO(arch << feature);
      CHECK(covered.contains(arch + feature));
    }
    CHECK(covered.contains(arch + " cdna pieces.1") == (arch != "gfx90a"));
  }
}

TEST_CASE("every family compiles for each generation of AMD's GPUs") {
  const std::string arch = GENERATE("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200");
  const auto compiler = AmdCompiler::open(arch);
  if (!compiler) return;
  const std::vector<KernelPtr> kernels = test::one_of_each_family(architecture(arch));
  REQUIRE(kernels.size() >= 8);
  compiler->compile_ahead(kernels);
  for (const KernelPtr& kernel : kernels) CHECK_NOTHROW(compiler->compiled(kernel));
}

TEST_CASE("a Gram matrix is right as the machine code of one triangle and its mirror image") {
  const auto compiler = AmdCompiler::open("gfx942");
  if (!compiler) return;
  const Type type = GENERATE(Type::bf16, Type::f64);
  const Problem problem = packed(
      {.type = type, .out_type = type, .trans_b = Trans::transpose, .gram = true, .m = 72, .n = 72, .k = 40});
  const std::vector<Candidate> ranked =
      candidates_for(problem, Math::ieee, architecture("gfx942").typical).ranked;
  const auto mirrored =
      std::ranges::find_if(ranked, [](const Candidate& one) { return one.solution.has(Role::mirror); });
  REQUIRE(mirrored != ranked.end());
  Random random(1);
  test::Example example = test::random_example(problem, random);
  example.b = example.a;
  CHECK(what_is_wrong({problem, compiler->compiled(mirrored->solution)}, "gfx942", example, {}, loader()) ==
        kNothing);
}

/// With four waves or more, on a product of several K steps.
Trial trial_of_family(const std::string& family) {
  const Problem problem = packed({.type = Type::f16, .out_type = Type::f16, .m = 64, .n = 64, .k = 768});
  const DeviceInfo& device = architecture("gfx942").typical;
  for (const Candidate& candidate : candidates_for(problem, Math::ieee, device,
                                                   {{"family", {family}},
                                                    {"tile_m", {"128"}},
                                                    {"tile_n", {"64"}},
                                                    {"splits", {"1"}},
                                                    {"plan", {"direct"}}})
                                        .ranked) {
    if (candidate.solution.main_kernel().info.threads >= 4 * kLanes) return {problem, candidate.solution};
  }
  throw Error("no such kernel");
}

TEST_CASE("a kernel fails without any one barrier of its main loop, or without its waits") {
  const auto compiler = AmdCompiler::open("gfx942");
  if (!compiler) return;
  const std::string family = GENERATE("mma", "cdna");
  INFO(family);
  Trial trial = trial_of_family(family);
  trial.solution = compiler->compiled(trial.solution);
  Random random(1);
  const test::Example example = test::random_example(trial.problem, random);  // Its alpha is never zero.
  const auto outcome = [&](const Probe& probe) -> std::string {
    try {
      ModuleCache modules(emulator::open_device("gfx942", loader(probe)));
      return compare(example,
                     run(modules.device(), example, Launcher(trial.problem, trial.solution, modules)))
          .wrong;
    } catch (const Fault& fault) {
      return fault.what();
    }
  };
  Profile profile;
  std::vector<Line> lines;
  REQUIRE(outcome({[&](Listing& listing) { lines = listing.lines; }, &profile}) == kNothing);

  const auto without = [&](const std::function<bool(size_t)>& is_deleted) {
    return outcome({[&](Listing& listing) {
      for (size_t i = 0; i < lines.size(); ++i) {
        if (is_deleted(i)) listing.lines[i].text = "v_nop";
      }
    }});
  };
  const int waves = trial.solution.main_kernel().info.threads / kLanes;
  const auto in_loop = [&](size_t i, const char* text) {
    return profile[i].executions >= 4 * waves && contains(lines[i].text, text);
  };
  int barriers = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (!in_loop(i, "s_barrier")) continue;
    CHECK_THAT(without([i](size_t line) { return line == i; }), holds("LDS race"));
    ++barriers;
  }
  CHECK(barriers > 0);
  // A compiler's wait may repeat another, so those of a kind go together.
  CHECK_THAT(without([&](size_t i) { return in_loop(i, "vmcnt"); }), holds("is used before its s_waitcnt"));
  CHECK_THAT(without([&](size_t i) { return in_loop(i, "lgkmcnt"); }), holds("s_waitcnt"));
}

}  // namespace
}  // namespace gemmsmith::cdna
