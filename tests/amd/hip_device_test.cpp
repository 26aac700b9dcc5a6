// The hip device from end to end, on the stand-in runtime.
#include <dlfcn.h>
#include <gemmsmith/gemmsmith.h>

#include "base/host.h"
#include "base/processes/process.h"
#include "tests/cdna/amd_compiler.h"
#include "tests/cli/program.h"
#include "tests/kernels/support/reference.h"
#include "tests/kernels/support/staging.h"
#include "tests/support/catch.h"
#include "tests/support/environment.h"

namespace gemmsmith::test {
namespace {

#ifdef STAND_IN_HIP
/// Multiplies through the C API, and returns how the problem was matched.
gemmsmith_match multiply(gemmsmith_handle* handle, int64_t m, int64_t n, int64_t k) {
  gemmsmith_problem problem = GEMMSMITH_PROBLEM_INIT;
  problem.type = GEMMSMITH_F32;
  problem.m = problem.lda = problem.ldc = m;
  problem.n = n;
  problem.k = problem.ldb = k;
  problem.beta_zero = 1;
  gemmsmith_selection selection = GEMMSMITH_SELECTION_INIT;
  REQUIRE(gemmsmith_select(handle, &problem, GEMMSMITH_MATH_IEEE, 1 << 20, &selection) == GEMMSMITH_OK);

  Random random(1);
  const Example example = random_example(packed({.m = m, .n = n, .k = k}), random);
  const auto device = open_device("hip:0");
  const Staging staging(*device, example, selection.workspace_bytes);
  const float alpha = example.alpha.real(), beta = 0;
  gemmsmith_call call = GEMMSMITH_CALL_INIT;
  call.a = staging.call().a;
  call.b = staging.call().b;
  call.d = staging.call().d;
  call.alpha = &alpha;
  call.beta = &beta;
  call.workspace = staging.call().workspace;
  call.workspace_bytes = selection.workspace_bytes;
  call.stream = staging.call().stream;
  REQUIRE(gemmsmith_run(selection.solution, &call) == GEMMSMITH_OK);
  const std::string wrong = compare(example, staging.result()).wrong;
  INFO(wrong);
  CHECK(wrong.empty());
  return selection.match;
}

TEST_CASE("tune, query and the C API work through the hip device") {
  if (!cdna::AmdCompiler::open("gfx90a")) return;
  // An installation whose runtime is the stand-in, and whose compiler is the user's.
  const ScratchFolder rocm;
  std::filesystem::create_directory(rocm / "lib64");
  std::filesystem::create_symlink(STAND_IN_HIP, rocm / "lib64/libamdhip64.so.7");
  std::filesystem::create_symlink(environment("ROCM_PATH") + "/lib", rocm / "lib");
  const ScopedVariable path("ROCM_PATH", rocm.path());
  CHECK_THAT(run("gemmsmith devices").out, holds("Emulated GPU"));

  const std::string problem = " -f gemm -r f32_r -m 72 -n 40 -k 52 --db " + rocm / "hip.db";
  const Result tuned =
      run("gemmsmith tune --device hip:0 --param family=mma --param tile_m=64 --param tile_n=64" + problem);
  INFO(tuned.out << tuned.err);
  REQUIRE(tuned.status == 0);
  const Result answer = run("gemmsmith query --json --arch gfx90a" + problem);
  CHECK_THAT(answer.out, holds("\"exact\"") && holds("mma_f32_nn"));

  gemmsmith_handle* opened = nullptr;
  REQUIRE(gemmsmith_open((rocm / "hip.db").c_str(), "hip:0", &opened) == GEMMSMITH_OK);
  const std::shared_ptr<gemmsmith_handle> handle(opened, gemmsmith_close);
  CHECK(multiply(opened, 72, 40, 52) == GEMMSMITH_MATCH_EXACT);
  CHECK(multiply(opened, 33, 70, 19) == GEMMSMITH_MATCH_PREDICTED);
}

// A process binds its HIP runtime once, so this runs in one of its own.
TEST_CASE("application: with a HIP runtime of its own", "[.]") {
  // As in a wheel: under a name that no search would try, and opened locally.
  const ScratchFolder wheel, rocm;
  std::filesystem::copy_file(STAND_IN_HIP, wheel / "libamdhip64-0a1b2c.so");
  void* own = dlopen((wheel / "libamdhip64-0a1b2c.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  REQUIRE(own != nullptr);
  std::filesystem::create_directory(rocm / "lib");
  std::filesystem::create_symlink(STAND_IN_HIP, rocm / "lib/libamdhip64.so.7");
  const ScopedVariable path("ROCM_PATH", rocm.path());
  const auto device = open_device("hip:0");
  CHECK(dlopen(STAND_IN_HIP, RTLD_NOW | RTLD_NOLOAD) == nullptr);

  const auto take_last_error = reinterpret_cast<int (*)()>(dlsym(own, "hipGetLastError"));
  const auto set_device = reinterpret_cast<int (*)(int)>(dlsym(own, "hipSetDevice"));
  for (const int ordinal : {0, 9}) {
    const int own_error = set_device(ordinal);
    CHECK((own_error != 0) == (ordinal == 9));
    CHECK_THROWS_AS(device->allocate(size_t{1} << 50), OutOfMemory);
    CHECK_THROWS_AS(device->load({.code = std::string(256, 'x')}), Error);
    CHECK(device->allocate(64) != nullptr);
    CHECK(take_last_error() == own_error);
  }
}

TEST_CASE("the hip device uses the application's runtime, and leaves its last error as it was") {
  Process application(
      {std::filesystem::read_symlink("/proc/self/exe"), "application: with a HIP runtime of its own"});
  const bool succeeded = application.wait();
  INFO(application.output());
  CHECK(succeeded);
}
#else
TEST_CASE("the stand-in runtime is built") { report_skip("HIP's headers are not installed"); }
#endif

}  // namespace
}  // namespace gemmsmith::test
