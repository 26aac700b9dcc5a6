// devices, emit and --version.
#include "base/host.h"
#include "codegen/generator.h"
#include "solutiondb/store.h"
#include "tests/cli/program.h"
#include "tests/support/catch.h"

namespace gemmsmith::test {
namespace {

TEST_CASE("devices and --version speak of every platform") {
  const auto devices = run("GEMMSMITH_THREADS=3 gemmsmith devices");
  CHECK(devices.status == 0);
  CHECK_THAT(devices.out, holds("cuda") && holds("hip") && holds("3 threads") && holds("compiler: "));
  CHECK_THAT(run("CXX=absent gemmsmith --version").out,
             holds("cuda baseline: ") && holds("cannot run absent"));
}

TEST_CASE("tune does not blame the budget when no kernel compiles") {
  const ScratchFolder folder;
  std::ofstream(folder / "picky") << R"script(#!/bin/sh
for word; do ! grep -qs 'KERNEL_NAME cpu_' -- "$word" || exit 1; done
exec c++ "$@"
)script";
  const auto tuned = run_in(folder.path(),
                            "chmod +x picky; export CXX=$PWD/picky GEMMSMITH_CACHE=$PWD; "
                            "gemmsmith tune -r f32_r -m 64 -n 64 -k 64 --db a.db --device cpu --budget 10m");
  CHECK(tuned.status == 1);
  CHECK_THAT(tuned.out, holds("compile_failed") && !holds("budget"));
}

TEST_CASE("the real HIP 6 runtime loads, and devices explains that it found no GPU") {
  const std::string rocm = user_cache_folder() + "/rocm";
  if (!std::filesystem::exists(rocm) || std::filesystem::exists("/dev/kfd")) {
    return report_skip("this needs the ROCm that tools/test.sh fetches, and no AMD GPU");
  }
  // That build needs its own C++ library.
  const auto devices = run("ROCM_PATH='" + rocm + "' LD_LIBRARY_PATH='" + rocm + "/lib' gemmsmith devices");
  CHECK(devices.status == 0);
  CHECK_THAT(devices.out, holds("none: HIP 6.3.42134 found no GPU"));
}

TEST_CASE("emit prints the stored source, else a fresh one") {
  const ScratchFolder folder;
  const Architecture& arch = architecture("gfx942");
  Kernel kernel = *kernel_space(arch, Role::reduce, {}).kernels.at(0);
  const std::string fresh = generate_source(kernel.info.name, arch);
  const std::string emit = "gemmsmith emit " + kernel.info.name;
  const auto store = [&](const char* file) {
    Store::open_for_writing(folder / file).put_kernel(kernel);
    return emit + " --db " + folder / file;
  };
  CHECK((run(emit + " --arch gfx942").out == fresh));

  kernel.id = "1";
  kernel.code = "code";
  const auto regenerated = run(store("shipped.db"));
  CHECK((regenerated.out == fresh));
  CHECK_THAT(regenerated.err, holds("generated now"));

  kernel.source = "// as stored\n";
  CHECK(run(store("full.db")).out == "// as stored\n");
  kernel.arch = "gfx90a";
  CHECK_THAT(run(store("full.db")).err, holds("choose with --arch"));
  CHECK(run(store("full.db") + " --arch gfx90a").out == "// as stored\n");

  const auto unknown = run("gemmsmith emit nonsense");
  CHECK(unknown.status == 2);
  CHECK_THAT(unknown.err, holds("there is no kernel nonsense"));
}

}  // namespace
}  // namespace gemmsmith::test
