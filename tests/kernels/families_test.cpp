// Every family, plan kind and parameter value, on ragged problems.
#include "codegen/generator.h"
#include "tests/kernels/support/reference.h"
#include "tests/kernels/support/rig.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

/// A failure is reported, and the run goes on.
void expect_right(const Rig& rig, const Trial& trial, const std::function<std::string()>& find_fault) {
  INFO(context(rig, trial.problem, trial.solution));
  std::string fault;
  CHECK_NOTHROW(fault = find_fault());
  INFO(fault);
  CHECK(fault.empty());
}

}  // namespace

TEST_CASE("The sample has every parameter value of every family", "[coverage]") {
  for (const char* name : {"sm_90", "gfx942", "x86-64-v3"}) {
    const Architecture& arch = architecture(name);
    std::set<std::string> missing;
    for (const Problem& kind : operations_and_types()) {
      for (const Role role : {Role::gemm, Role::reduce, Role::pack, Role::split, Role::solve}) {
        for (const KernelPtr& kernel : kernel_space(arch, role, {kind.type, kind.out_type}).kernels) {
          missing.merge(parameter_values(*kernel));
        }
      }
    }
    for (const Trial& trial : covering_sample(arch.typical, 0)) {
      for (const auto& [role, kernel] : trial.solution.kernels) {
        for (const std::string& value : parameter_values(*kernel)) missing.erase(value);
      }
    }
    CAPTURE(name, missing);
    CHECK(missing.empty());
  }
}

TEST_CASE("Sampled solutions pass the workbench on ragged problems", "[sample]") {
  for (Rig& rig : rigs()) {
    Random random(2);
    // The largest gives a persistent kernel several tiles for each block.
    const auto sizes = rig.is_gpu() ? std::vector{40, 200, 600, 4000} : std::vector{40, 200};
    for (const Trial& sampled : rig.sample()) {
      std::vector<Trial> trials{sampled};
      for (const int largest : sizes)
        trials.push_back(resized(sampled, largest, rig.device()->info(), random));
      for (const Trial& trial : trials) {
        expect_right(rig, trial, [&] { return rig.check(trial.problem, trial.solution).detail; });
      }
    }
  }
}

TEST_CASE("Sampled solutions match Eigen with any scalars, in tight allocations", "[sample][memcheck]") {
  for (Rig& rig : rigs()) {
    Random random(3);
    for (const Trial& sampled : rig.sample()) {
      for (const int largest : {30, 150}) {
        const Trial trial = resized(sampled, largest, rig.device()->info(), random);
        const Example example = with_any_scalars(trial.problem, random);
        const Passing passing = random_passing(trial.problem, random);
        CAPTURE(example.alpha, example.beta, passing.in_place, passing.scalars_on_device);
        expect_right(rig, trial, [&] {
          const Launcher launcher = rig.launcher(trial.problem, trial.solution);
          return compare(example, run(*rig.device(), example, launcher, passing)).wrong;
        });
      }
    }
  }
}

TEST_CASE("Stream kernels read symmetric and misaligned operands where they lie", "[sample]") {
  for (Rig& rig : rigs()) {
    if (!rig.is_gpu()) continue;
    for (const Trial& trial : general_stream_trials(rig.device()->info()))
      expect_right(rig, trial, [&] { return rig.check(trial.problem, trial.solution).detail; });
  }
}

TEST_CASE("The library matches Eigen for any operation, type, layout, size, alignment and scalars",
          "[property]") {
  for (Rig& rig : rigs()) {
    rig.queue_fallbacks();
    Random random(4);
    std::vector<Problem> problems;
    for (const Problem& kind : operations_and_types()) {
      for (int i = 0; i < (kind.op == Op::trsm ? 40 : 16); ++i) {
        const int64_t largest = i % 8 == 0 ? 260 : 70;
        problems.push_back(with_random_sizes(with_random_layout(kind, random), largest, random));
      }
    }
    for (const Problem& problem : problems) {
      const Trial trial{problem, rig.fallback(problem)};
      const Example example = with_any_scalars(problem, random);
      Passing passing = random_passing(problem, random);
      passing.misalignment = static_cast<int>(random() % 4);
      CAPTURE(example.alpha, example.beta, passing.in_place, passing.scalars_on_device, passing.misalignment);
      expect_right(rig, trial, [&] {
        return compare(example, Pinned(rig, problem, trial.solution).run(example, passing)).wrong;
      });
    }
  }
}

}  // namespace gemmsmith::test
