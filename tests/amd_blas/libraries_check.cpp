// The baselines, the picks and the drop-in against the real rocBLAS and hipBLASLt. Nothing is computed, so
// what a call did is told by the names of the kernels that it launched.
#include <fmt/core.h>

#include <map>
#include <set>
#include <utility>

#include "runtime/vendors/entry_points.h"
#include "tests/amd_blas/idle_hip.h"
#include "tests/dropin/application.h"
#include "tests/library/databases.h"
#include "tests/support/folders.h"
#include "tuner/measure/vendor_algorithms.h"

namespace gemmsmith::test {
namespace {

constexpr size_t kWorkspaceBytes = 256 << 20;

struct Machine {
  std::shared_ptr<Device> device = open_device("hip:0");
  Buffer memory = device->allocate(kWorkspaceBytes);

  [[nodiscard]] Call call_for(const Problem& problem) const {
    std::byte* const at = memory.get();
    return {.a = at,
            .b = at + 256,
            .c = at + 512,
            .d = at + 512,
            .bias = at,
            .beta = {nullptr, problem.beta_zero ? 0.0 : 1.0, 0},
            .workspace = at + 1024};
  }
};

IdleHipLog log_of(const std::function<void()>& work) {
  idle_hip_log() = {};
  work();
  return idle_hip_log();
}

std::vector<Problem> baseline_problems() {
  std::vector<Problem> problems;
  for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64, Type::c32, Type::c64}) {
    for (const Op op : {Op::gemm, Op::symm, Op::hemm, Op::trsm}) {
      for (const BatchKind kind : kAll<BatchKind>) {
        const Problem problem = packed({.op = op,
                                        .type = type,
                                        .out_type = type,
                                        .batch_kind = kind,
                                        .m = 1000,
                                        .n = 1000,
                                        .k = 256,
                                        .batch = 2});
        if (!why_invalid(problem)) problems.push_back(problem);
      }
    }
  }
  problems.push_back(
      packed({.type = Type::f16, .out_type = Type::f16, .bias = true, .m = 512, .n = 512, .k = 512}));
  return problems;
}

TEST_CASE("every baseline launches, and one that waits for the device is timed without a graph") {
  const Machine machine;
  const std::unique_ptr<Vendor> vendor = open_vendor(machine.device);
  REQUIRE(vendor != nullptr);
  CHECK_THAT(vendor->version(), holds("rocBLAS") && holds("hipBLASLt"));
  int waiting = 0;
  for (const Problem& problem : baseline_problems()) {
    CAPTURE(describe(problem), name_of(problem.batch_kind));
    const Runner runner = vendor->default_runner(problem);
    REQUIRE(runner);
    const IdleHipLog log = log_of([&] { runner(machine.call_for(problem)); });
    CHECK_FALSE(log.kernels.empty());
    CHECK((log.waits == 0 || runner.target<Uncapturable>() != nullptr));
    waiting += log.waits > 0 ? 1 : 0;
    if (is_complex(problem.type)) CHECK(vendor->algorithms()->likeliest(problem).empty());
  }
  fmt::print("{}: {} baselines, of which {} wait for the device\n", vendor->version(),
             baseline_problems().size(), waiting);
}

TEST_CASE("the baseline of INT8 is rocBLAS's own, as calls to it are judged by that") {
  const Machine machine;
  const std::unique_ptr<Vendor> vendor = open_vendor(machine.device);
  const Problem problem = packed({.type = Type::i8,
                                  .out_type = Type::i32,
                                  .trans_a = Trans::transpose,
                                  .m = 1024,
                                  .n = 1024,
                                  .k = 1024});
  const auto kernels_of = [&](const Runner& runner) {
    return log_of([&] { runner(machine.call_for(problem)); }).kernels;
  };
  const std::string baseline = kernels_of(vendor->default_runner(problem));
  CHECK_THAT(baseline, holds("Cijk"));
  CHECK(baseline != kernels_of(vendor->algorithms()->lt_default(problem)));
}

TEST_CASE("what a library offers and confirms, it runs") {
  const Machine machine;
  const VendorLibrary kind = GENERATE(VendorLibrary::rocblas, VendorLibrary::hipblaslt);
  const auto library = blas::open_algorithms(kind);
  std::vector<Problem> problems{gemm(1024, 96, 4096, Type::f16, Trans::transpose), problem_of(512, 512, 512),
                                problem_of(64, 64, 16384, 3)};
  problems.push_back(
      kind == VendorLibrary::rocblas
          ? packed({.batch_kind = BatchKind::pointers, .m = 256, .n = 256, .k = 256, .batch = 4})
          : problem_of(512, 512, 512, 1, true));
  for (const Problem& problem : problems) {
    CAPTURE(name_of(kind), describe(problem));
    const std::vector<Algorithm> offered = library->offers(problem, 4096, kWorkspaceBytes);
    REQUIRE(offered.size() > 1);
    std::set<std::string> launched;
    size_t runs = 0, with_workspace = 0;
    for (const Algorithm& algorithm : offered) {
      CAPTURE(algorithm.code);
      std::optional<blas::ConfirmedAlgorithm> confirmed;
      CHECK(log_of([&] { confirmed = library->confirm(problem, algorithm); }).kernels.empty());
      if (!confirmed) continue;  // rocBLAS lists a few that it then refuses.
      ++runs;
      const IdleHipLog log = log_of([&] { confirmed->run(library->handle(), machine.call_for(problem)); });
      CHECK((!log.kernels.empty() && log.waits == 0));
      launched.insert(log.kernels);
      with_workspace += confirmed->workspace_bytes > 0 ? 1 : 0;
    }
    CHECK(launched.size() > 1);
    CHECK(runs > offered.size() * 9 / 10);
    fmt::print("{} {}, {}: {} algorithms, {} confirmed, {} distinct kernels, {} with workspace\n",
               name_of(kind), library->build(), describe(problem), offered.size(), runs, launched.size(),
               with_workspace);
  }
  const Algorithm of_f32 = library->offers(problems[1], 1, kWorkspaceBytes).at(0);
  CHECK_FALSE(library->confirm(problems[0], of_f32));
  CHECK_FALSE(library->confirm(problems[1], {kind, "another build", of_f32.code}));
}

/// The shapes of the drop-in's database are 512 x n x 512.
enum Shape : int16_t { kRocblasPick = 256, kHipblasLtPick = 320, kKernel = 384, kLosesToLt = 448 };

/// The kernels that a call to rocBLAS, and one to hipBLASLt, launch for each shape; a line for each.
TEST_CASE("application: calls", "[.]") {
  const Machine machine;
  const blas::RocblasApi rocblas;
  const SharedLibrary hipblaslt(blas::search_for(VendorLibrary::hipblaslt), "hipblasLtCreate");
  const blas::LtApi lt(hipblaslt, blas::kHipblasLt);
  void *handle = nullptr, *lt_handle = nullptr;
  REQUIRE((rocblas.rocblas_create_handle(&handle) == 0 && lt.Create(&lt_handle) == 0));
  for (const int n : {kRocblasPick, kHipblasLtPick, kKernel, kLosesToLt}) {
    Product product(*machine.device, 512, n, 512);
    Linear layer(kHipblasLtWords, product, kHipblasLtWords.compute_32f);
    layer.set(kHipblasLtWords.epilogue, blas::kNoEpilogue);
    fmt::print("rocBLAS {}: {}\n", n,
               log_of([&] { CHECK(product.sgemm("rocblas_sgemm", handle, 111) == 0); }).kernels);
    fmt::print("hipBLASLt {}: {}\n", n, log_of([&] { CHECK(layer.run(lt_handle, nullptr) == 0); }).kernels);
  }

  // A second handle may work beside the first, so its pick needs a handle of hipBLASLt, with counters, of its
  // own.
  Product product(*machine.device, 512, kHipblasLtPick, 512);
  void* second = nullptr;
  REQUIRE(rocblas.rocblas_create_handle(&second) == 0);
  for (void* used : {handle, second, second})
    fmt::print("{} ", log_of([&] { CHECK(product.sgemm("rocblas_sgemm", used, 111) == 0); }).allocations > 0);
}

TEST_CASE("the drop-in serves, picks from either library and forwards, for calls to either") {
  const Machine machine;
  const DeviceInfo& gpu = machine.device->info();
  Catalog catalog{gpu};
  const auto add = [&](Shape n, double speedup, double lt_ratio) -> Evidence& {
    Winner& winner =
        catalog.winners.emplace_back(winner_of(problem_of(512, n, 512), gpu, speedup, {{"splits", {"1"}}}));
    for (auto& [role, kernel] : winner.solution.kernels) {
      kernel = std::make_shared<Kernel>(
          Kernel{.info = kernel->info, .arch = gpu.arch, .id = kernel->info.name, .code = "never run"});
    }
    winner.evidence.lt_us = lt_ratio * winner.evidence.vendor_us.value();
    return winner.evidence;
  };
  std::map<int, std::string> picked;
  for (const auto& [n, kind] :
       {std::pair{kRocblasPick, VendorLibrary::rocblas}, {kHipblasLtPick, VendorLibrary::hipblaslt}}) {
    const Problem problem = problem_of(512, n, 512);
    const auto library = blas::open_algorithms(kind);
    const Algorithm algorithm = library->offers(problem, 4096, kWorkspaceBytes).back();
    const blas::ConfirmedAlgorithm confirmed = library->confirm(problem, algorithm).value();
    picked[n] = log_of([&] { confirmed.run(library->handle(), machine.call_for(problem)); }).kernels;
    Evidence& evidence = add(n, 0.5, 1);
    evidence.pick = {algorithm, confirmed.workspace_bytes, evidence.vendor_us.value() / 2};
  }
  add(kKernel, 2, 1);
  add(kLosesToLt, 2, 0.25);
  const ScratchFolder folder;
  write_database(folder / "tuned.db", catalog);

  const Ending plain = run_application("calls", GEMMSMITH_PRELOAD, {});
  const Ending tuned =
      run_application("calls", GEMMSMITH_PRELOAD, {"GEMMSMITH_DB=" + folder / "tuned.db", "GEMMSMITH_LOG=1"});
  CAPTURE(plain.output, tuned.output);
  REQUIRE((plain.succeeded && tuned.succeeded));
  for (const auto& [n, kernels] : picked) {
    for (const char* called : {"rocBLAS", "hipBLASLt"}) {
      const std::string line = fmt::format("{} {}: {}\n", called, n, kernels);
      CHECK_THAT(tuned.output, holds(line));
      CHECK_THAT(plain.output, !holds(line));
    }
  }
  for (const char* ours : {"rocBLAS 384: ", "hipBLASLt 384: ", "rocBLAS 448: "})
    CHECK_THAT(tuned.output, !holds(ours + std::string("Cijk")));
  CHECK_THAT(tuned.output,
             holds("hipBLASLt 448: Cijk") && holds("served 10 of 11 calls") && holds("picked 7"));
  CHECK_THAT(tuned.output, holds("false true false"));
}

}  // namespace
}  // namespace gemmsmith::test
