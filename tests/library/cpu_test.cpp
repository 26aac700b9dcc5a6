// The cpu device and its kernels.
#include <thread>

#include "codegen/generator.h"
#include "runtime/devices/cpu_device.h"
#include "runtime/devices/thread_pool.h"
#include "tests/library/databases.h"
#include "tests/support/catch.h"
#include "tests/support/environment.h"
#include "tuner/measure/workbench.h"

namespace gemmsmith::test {
namespace {

TEST_CASE("the pool runs every block once, whoever else is calling", "[threads]") {
  ThreadPool pool(3);
  const auto count_block = [](const KernelArgs* args, unsigned block, char* scratch) {
    *scratch = 1;
    static_cast<int*>(args->d.data)[block] += *scratch;
  };
  constexpr int kLaunches = 300, kBlocks = 37;
  std::vector<std::vector<int>> counts(3, std::vector<int>(kBlocks));
  {
    std::vector<std::jthread> callers;
    callers.reserve(counts.size());
    for (std::vector<int>& own : counts) {
      callers.emplace_back([&] {
        for (int i = 0; i < kLaunches; ++i) pool.run(count_block, {.d = {own.data()}}, kBlocks, 64);
      });
    }
  }
  for (const std::vector<int>& own : counts) CHECK(own == std::vector<int>(kBlocks, kLaunches));
}

TEST_CASE("GEMMSMITH_THREADS sets the cpu's units") {
  {
    const ScopedVariable threads("GEMMSMITH_THREADS", "5");
    CHECK(open_cpu_device()->info().units == 5);
  }
  const ScopedVariable threads("GEMMSMITH_THREADS", GENERATE("0", "many", "-2"));
  CHECK_THROWS_WITH(open_cpu_device(), holds("GEMMSMITH_THREADS is"));
}

TEST_CASE("every host architecture has a kernel for every type") {
  for (const Architecture& arch : known_architectures()) {
    if (arch.is_gpu()) continue;
    for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64, Type::c32, Type::c64}) {
      CAPTURE(arch.name, name_of(type));
      CHECK_FALSE(kernel_space(arch, Role::gemm, {type, type}).kernels.empty());
    }
  }
}

TEST_CASE("the cpu refuses code for another instruction set") {
  CHECK_THROWS_WITH(open_cpu_device()->load({.arch = "x86-64-v9"}), holds("it is for x86-64-v9"));
}

TEST_CASE("host kernels are right across tiles, K steps and slices") {
  const std::shared_ptr<Device> device = open_cpu_device();
  Compiler compiler(architecture(device->info().arch), 1);
  Workbench workbench(device, compiler);
  ModuleCache modules(device);
  const auto check = [&](const Problem& problem, const Winner& winner) {
    CAPTURE(describe(problem), winner.solution.name());
    const Launcher launcher(problem, compiled(winner.solution, compiler), modules);
    workbench.set_problem(problem, launcher.layout().workspace_bytes);
    const Verdict verdict = workbench.check([&](const Call& call) { launcher.run(call); });
    CHECK(verdict.detail.empty());
    CHECK(verdict.passed);
  };
  const Problem forms[] = {
      {.bias = true},
      {.trans_a = Trans::transpose, .trans_b = Trans::transpose, .batch_kind = BatchKind::pointers},
      {.type = Type::f16, .out_type = Type::f32, .trans_a = Trans::transpose, .bias = true},
      {.type = Type::c64, .out_type = Type::c64, .trans_a = Trans::conjugate, .trans_b = Trans::conjugate},
      {.op = Op::symm, .side = Side::right, .uplo = Uplo::lower},
  };
  for (Problem problem : forms) {
    problem.m = 141, problem.n = 203, problem.k = 1043, problem.batch = 2, problem.beta_zero = false;
    problem = packed(problem);
    check(problem, winner_of(problem, device->info(), 2, {{"tile_m", {"64"}}, {"tile_n", {"192"}}}));
    if (problem.op == Op::gemm) check(problem, splitting_winner_of(problem, device->info()));
  }
}

}  // namespace
}  // namespace gemmsmith::test
