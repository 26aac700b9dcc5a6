#include "codegen/compiler.h"

#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "base/files.h"
#include "base/processes/worker.h"
#include "base/shared_library.h"
#include "codegen/compilers/code_object.h"
#include "tests/cdna/amd_kernel.h"
#include "tests/support/catch.h"
#include "tests/support/environment.h"
#include "tests/support/folders.h"

namespace gemmsmith::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

KernelPtr kernel_of(const std::string& source) {
  return std::make_shared<Kernel>(Kernel{.info = {.name = "probe"}, .source = source});
}

const Architecture kHost{.name = "x86-64", .platform = Platform::cpu};

struct FreshCache {
  ScratchFolder folder;
  ScopedVariable cache{"GEMMSMITH_CACHE", folder.path()};
};

/// A host compiler whose code is its source, and which does as the source says.
struct ScriptedCompiler : FreshCache {
  ScopedVariable compiler{"CXX", "sh " + folder / "compiler.sh"};
  ScopedVariable temporary{"TMPDIR", folder / "tmp"};

  ScriptedCompiler() {
    fs::create_directory(folder / "tmp");
    publish_file(folder / "compiler.sh", R"sh(
      case " $* " in " --version " | *" -E "*) echo scripted 1.0; exit ;; esac
      shift $(($# - 3))
      printf x >> "$GEMMSMITH_CACHE/runs"
      case $(cat "$1") in crash) kill -ABRT $PPID; sleep 600 ;; hang) sleep 600 ;; esac
      cp "$1" "$3")sh");
  }
  [[nodiscard]] size_t runs() const { return file_bytes(folder / "runs").size(); }
};

std::unique_ptr<Compiler> compiler_if_installed(const std::string& arch, Platform platform) {
  try {
    return std::make_unique<Compiler>(Architecture{.name = arch, .platform = platform});
  } catch (const InputError& error) {
    report_skip(error.what());
    return nullptr;
  }
}

/// A kernel body that keeps `values` floats live across a loop.
std::string register_hog(int values) {
  return fmt::format(R"({{
    float sums[{0}];
    _Pragma("unroll") for (int i = 0; i < {0}; ++i) sums[i] = data[i + lane];
    _Pragma("unroll 1") for (int step = 0; step < steps; ++step) {{
      _Pragma("unroll") for (int i = 0; i < {0}; ++i) sums[i] = sums[i] * data[step] + sums[(i + 1) % {0}];
    }}
    _Pragma("unroll") for (int i = 0; i < {0}; ++i) data[i + lane] = sums[i];
  }})",
                     values);
}

const std::string kGreeting = std::string("built before ") + "main";

const WorkerRole kEcho("echo", [](const Channel& parent) {
  while (const auto request = parent.receive()) {
    if (*request == Message{"throw"}) throw Error("as asked");
    parent.send(*request == Message{"greet"} ? Message{kGreeting} : *request);
  }
});

TEST_CASE("a worker sees initialised globals, and messages keep their bytes") {
  Worker worker(kEcho);
  CHECK_FALSE(worker.receive(10ms));
  worker.send({"greet"});
  CHECK(worker.receive(60s) == Message{"built before main"});
  const Message large{"", std::string(3 << 20, '\0'), "last"};
  worker.send(large);
  CHECK((worker.receive(60s) == large));
  worker.send({"throw"});
  CHECK_THROWS_WITH(worker.receive(60s), holds("as asked"));
}

TEST_CASE_METHOD(FreshCache, "the host compiler makes a library that runs, and reports errors") {
  Compiler compiler(kHost);
  const auto kernel = compiler.compile(
      kernel_of(R"(extern "C" [[gnu::visibility("default")]] int probe(int x) { return 2 * x; })"));
  CHECK(kernel->id == compiler.id_of(kernel->source));
  CHECK(kernel->compiler == compiler.version());
  publish_file(folder / "probe.so", kernel->code);
  int (*probe)(int) = nullptr;
  SharedLibrary({.names = {folder / "probe.so"}}, "probe").bind(probe, "probe");
  CHECK(probe(21) == 42);

  CHECK_THROWS_WITH(compiler.compile(kernel_of("int x = no_such_name;")), holds("no_such_name"));
  CHECK(Compiler({.name = "x86-64-v3"}).id_of(kernel->source) != kernel->id);
  CHECK_THROWS_AS(Compiler({.name = "x86-64-v99"}), InputError);
}

TEST_CASE("a missing compiler says what to install") {
  const ScopedVariable compiler("CXX", "no-such-compiler");
  CHECK_THROWS_WITH(Compiler(kHost), holds("no-such-compiler") && holds("install g++"));
}

TEST_CASE_METHOD(ScriptedCompiler, "a kernel compiles once, unless its cache entry is damaged") {
  Compiler first(kHost, 2);
  const auto queued = first.submit(kernel_of("one"));
  const auto kernel = first.compile(kernel_of("one"));
  CHECK(kernel == queued.get());
  CHECK(Compiler(kHost).compile(kernel_of("one"))->code == "one");
  CHECK(runs() == 1);

  const std::string entry = folder / "kernels/" + kernel->id;
  fs::resize_file(entry, fs::file_size(entry) - 1);
  CHECK(Compiler(kHost).compile(kernel_of("one"))->code == "one");
  CHECK(runs() == 2);
}

TEST_CASE_METHOD(ScriptedCompiler, "a cache that cannot be written costs only time") {
  publish_file(folder / "kernels", "not a folder");
  CHECK(Compiler(kHost).compile(kernel_of("one"))->code == "one");
}

TEST_CASE_METHOD(ScriptedCompiler, "a crash or a hang costs only its own kernel, and leaves no files") {
  Compiler compiler(kHost, 1);
  const auto crashed = compiler.submit(kernel_of("crash"));
  CHECK(compiler.submit(kernel_of("next")).get()->code == "next");
  CHECK_THROWS_AS(crashed.get(), CompileError);
  CHECK_THROWS_WITH(crashed.get(), holds("crashed"));
  CHECK_THROWS_WITH(Compiler(kHost, 1, 500ms).compile(kernel_of("hang")), holds("stopped after 0.5 s"));
  CHECK(fs::is_empty(folder / "tmp"));
}

TEST_CASE_METHOD(ScriptedCompiler, "closing a compiler fails what has not finished") {
  auto compiler = std::make_unique<Compiler>(kHost, 1);
  const auto running = compiler->submit(kernel_of("hang"));
  const auto waiting = compiler->submit(kernel_of("later"));
  CHECK(running.wait_for(200ms) == std::future_status::timeout);
  compiler.reset();
  CHECK_THROWS_AS(running.get(), CompileError);
  CHECK_THROWS_AS(waiting.get(), CompileError);
}

TEST_CASE_METHOD(FreshCache, "NVRTC compiles Hopper's instructions, and reports resources") {
  const auto compiler = compiler_if_installed("sm_90", Platform::cuda);
  if (!compiler) return;
  const auto hog = [&](int values) {
    return compiler->compile(kernel_of(R"(
      extern "C" __global__ __launch_bounds__(1024) void probe(float* data, int steps) {
        __shared__ int lanes[300];
        lanes[threadIdx.x] = steps;
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
        const int lane = lanes[threadIdx.x ^ steps];)" +
                                       register_hog(values) + "}"));
  };
  const auto small = hog(20);
  CHECK(small->code.starts_with("\177ELF"));
  CHECK(small->resources.registers > 20);
  CHECK(small->resources.static_shared_bytes == 1200);
  CHECK(small->resources.spill_bytes == 0);
  CHECK(hog(100)->resources.spill_bytes > 0);
  CHECK_THROWS_WITH(compiler->compile(kernel_of("no_such_type x;")), holds("no_such_type"));
  CHECK_THROWS_WITH(Compiler({.name = "sm_999", .platform = Platform::cuda}),
                    holds("cannot compile for sm_999"));
}

TEST_CASE_METHOD(FreshCache, "hipRTC makes code objects whose metadata gives resources and arguments") {
  const auto compiler = compiler_if_installed("gfx90a", Platform::hip);
  if (!compiler) return;
  const auto hog = [&](int values) {
    return compiler->compile(kernel_of(R"(
      extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 1024))) void probe(float* data, int steps) {
        __attribute__((shared)) volatile int lanes[300];
        const int lane = lanes[__builtin_amdgcn_workitem_id_x()];)" +
                                       register_hog(values) + "}"));
  };
  const auto small = hog(20);
  CHECK(small->resources.registers > 20);
  CHECK(small->resources.static_shared_bytes == 1200);
  CHECK(small->resources.spill_bytes == 0);
  CHECK(hog(160)->resources.spill_bytes > 0);

  const AmdKernel metadata = read_code_object(small->code).at(0);
  CHECK(metadata.name == "probe");
  CHECK(metadata.wave == 64);
  REQUIRE(metadata.arguments.size() == 2);
  CHECK(metadata.arguments[1].offset == 8);
  CHECK(metadata.arguments[1].bytes == 4);
  CHECK_THROWS_AS(amd_resources(small->code.substr(0, 200)), Error);
  CHECK_THROWS_WITH(Compiler({.name = "gfx9999", .platform = Platform::hip}),
                    holds("cannot compile for gfx9999"));
}

}  // namespace
}  // namespace gemmsmith::test
