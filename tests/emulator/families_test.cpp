// The GPU families on the emulator. GEMMSMITH_TEST_SAMPLE=N runs each architecture's whole covering sample
// and N more; `GEMMSMITH_TEST_KERNEL=gfx942:NAME emulator_test [named]` runs one GEMM or solve kernel.
#include <fmt/core.h>

#include <cstdlib>

#include "codegen/generator.h"
#include "runtime/plans/plans.h"
#include "tests/emulator/trials.h"
#include "tests/support/catch.h"
#include "tuner/candidates.h"

namespace gemmsmith::emulator {
namespace {

using test::Random;
using test::Trial;

/// Code that all architectures share needs only one of them. Atoms, loaders and plans differ by architecture.
std::set<std::string> features_of(const Trial& trial, const std::string& arch) {
  const auto& [problem, solution] = trial;
  const KernelInfo& kernel = solution.main_kernel().info;
  const std::string family = test::family_of(solution.main_kernel());
  const std::string vendor = arch.substr(0, 2);
  if (problem.op == Op::trsm) return {};
  return {fmt::format("{} {} {}", arch, family, family == "mma" ? name_of(problem.type) : ""),
          fmt::format("{} {}", vendor, test::kind_of(solution)),
          fmt::format("{} {} {}", family, name_of(problem.type), name_of(problem.out_type)),
          fmt::format("{} {} {} {}", vendor, family, kernel.signature.trans_a, kernel.signature.trans_b),
          fmt::format("{} {} {}", family, name_of(problem.op), name_of(problem.batch_kind))};
}

std::vector<Trial> sample_for(const std::string& arch, std::set<std::string>& covered) {
  const char* more = std::getenv("GEMMSMITH_TEST_SAMPLE");
  std::vector<Trial> sample =
      test::covering_sample(architecture(arch).typical, more != nullptr ? std::stoi(more) : 0);
  std::erase_if(sample, [&](const Trial& trial) {
    if (test::family_of(trial.solution.main_kernel()) == "cdna")
      return true;  // tests/cdna runs its machine code.
    const size_t before = covered.size();
    covered.merge(features_of(trial, arch));
    return covered.size() == before && more == nullptr;
  });
  return sample;
}

/// An untransposed kernel with four waves or more, on a product of several K steps.
Trial trial_of_family(const std::string& family, const std::string& arch) {
  const Problem problem = packed({.type = Type::f16, .out_type = Type::f16, .m = 120, .n = 120, .k = 400});
  for (const Candidate& candidate :
       candidates_for(problem, Math::ieee, architecture(arch).typical,
                      {{"family", {family}}, {"splits", {"1"}}, {"plan", {"direct"}}})
           .ranked) {
    if (candidate.solution.main_kernel().info.threads >= 4 * architecture(arch).wave)
      return {problem, candidate.solution};
  }
  throw Error("no such kernel");
}

/// Replaces the first `from` after `landmark` in the kernel's source.
Trial damaged(Trial trial, const std::string& landmark, const std::string& from, const std::string& to) {
  Kernel kernel = trial.solution.main_kernel();
  kernel.source = generate_source(kernel.info.name, architecture(kernel.arch));
  kernel.source.replace(kernel.source.find(from, kernel.source.find(landmark)), from.size(), to);
  trial.solution.kernels[Role::gemm] = std::make_shared<Kernel>(kernel);
  return trial;
}

TEST_CASE("sampled solutions match Eigen on ragged problems") {
  std::set<std::string> covered;
  for (const std::string arch : {"sm_90", "sm_80", "gfx942", "gfx90a", "gfx1100", "gfx1200"}) {
    const std::vector<Trial> sample = sample_for(arch, covered);
    compile_ahead(sample, arch);
    Random random(2);
    for (const Trial& sampled : sample) {
      for (const int largest : {30, 70, 150}) {
        CHECK(what_is_wrong(resized(sampled, largest, architecture(arch).typical, random), arch, random) ==
              kNothing);
      }
    }
    CHECK(covered.contains(arch + " mma f16"));
    CHECK(covered.contains(arch + " fma "));
  }
}

TEST_CASE("stream kernels read symmetric and misaligned operands where they lie") {
  const std::vector<Trial> trials = test::general_stream_trials(architecture("sm_90").typical);
  compile_ahead(trials, "sm_90");
  Random random(4);
  for (const Trial& trial : trials) CHECK(what_is_wrong(trial, "sm_90", random) == kNothing);
}

TEST_CASE("a removed barrier and a wrong lane map each show") {
  for (const std::string arch : {"sm_80", "gfx942"}) {
    const auto outcome = [&](const Trial& trial) {
      Random random(1);
      return what_is_wrong(trial, arch, random);
    };
    const Trial trial = trial_of_family("mma", arch);
    const std::string atom = arch == "gfx942" ? "struct WaveAtom" : "struct WarpAtom";
    CHECK(outcome(trial) == kNothing);
    CHECK_THAT(outcome(damaged(trial, "loaders.land(move);", "sync_block();", "")),
               test::holds("is not within"));
    CHECK_THAT(outcome(damaged(trial, atom, "line_of(u32 lane) { return", "line_of(u32 lane) { return 1 ^")),
               test::holds("is not within"));
  }
}

TEST_CASE("a removed wait for the previous kernel shows") {
  Random random(1);
  const Trial trial = damaged(trial_of_family("mma", "sm_90"), "void compute_tile",
                              "if (!kGrouped) await_previous_kernel();", "");
  CHECK_THAT(what_is_wrong(trial, "sm_90", random), test::holds("before it waits"));
}

TEST_CASE("the named kernel matches Eigen", "[.named]") {
  const char* choice = std::getenv("GEMMSMITH_TEST_KERNEL");
  const std::string text = choice != nullptr ? choice : "";
  const std::string arch = text.substr(0, text.find(':'));
  const KernelPtr kernel = kernel_named(text.substr(text.find(':') + 1), architecture(arch));
  const Signature& signature = kernel->info.signature;
  const bool solves = kernel->info.role == Role::solve;
  const Problem kind{.op = solves               ? Op::trsm
                           : signature.triangle ? Op::syrk
                                                : Op::gemm,
                     .type = signature.type,
                     .type_b = signature.type_b,
                     .out_type = signature.out_type,
                     .compute = signature.compute,
                     .trans_a = static_cast<Trans>(signature.trans_a),
                     .trans_b = static_cast<Trans>(signature.trans_b),
                     .scale_a = signature.scale_a,
                     .scale_b = signature.scale_b,
                     .activation = signature.activation,
                     .aux = signature.aux,
                     .groups = signature.groups ? 1 : 0};
  const auto& reducers = kernel_space(architecture(arch), Role::reduce, signature_of(kind)).kernels;

  Random random(3);
  for (int i = 0; i < 40; ++i) {
    Trial trial{packed(solves ? test::with_random_layout(kind, random) : kind),
                {std::string(solves ? kTrsmPlan : kDirectPlan), {{kernel->info.role, kernel}}}};
    if (i % 4 == 3 && kernel->info.writes_partials && !reducers.empty())
      trial.solution.kernels[Role::reduce] = reducers.front();
    trial = resized(trial, 20 + 7 * i, architecture(arch).typical, random);
    if (trial.problem.m != 0) CHECK(what_is_wrong(trial, arch, random) == kNothing);
  }
}

}  // namespace
}  // namespace gemmsmith::emulator
