// The drop-in between an application and the real cuBLAS.
#include "base/shared_library.h"
#include "tests/dropin/application.h"
#include "tests/library/databases.h"
#include "tests/support/folders.h"

namespace gemmsmith::test {
namespace {

constexpr int kLong = 4096, kSmall = 96, kLarge = 192;

/// A stream with a cuBLAS handle, which cuBLASLt takes too.
class Lane {
 public:
  explicit Lane(Device& gpu) : owned_(gpu.create_stream()) {
    static const SharedLibrary lt(in_cuda({"libcublasLt.so.13", "libcublasLt.so.12"}), "cublasLtCreate");
    static const SharedLibrary cublas(lt.beside({"libcublas.so.13", "libcublas.so.12"}), "cublasCreate_v2");
    int (*create)(void**) = nullptr;
    int (*set_stream)(void*, void*) = nullptr;
    cublas.bind(create, "cublasCreate_v2");
    cublas.bind(set_stream, "cublasSetStream_v2");
    REQUIRE(create(&handle) == 0);
    REQUIRE(set_stream(handle, stream()) == 0);
  }

  [[nodiscard]] Stream stream() const { return owned_.get(); }
  void multiply(Product& product) const { REQUIRE(product.sgemm("cublasSgemm_v2", handle, 0) == 0); }

  void* handle = nullptr;

 private:
  OwnedStream owned_;
};

/// With beta 0, repeating it changes nothing.
Product repeatable(Device& gpu, int size, int period, int k = kLong) {
  Product product(gpu, size, size, k, 1, period);
  product.beta = 0;
  return product;
}

Problem repeatable_problem(int size, int k = kLong, bool bias = false) {
  Problem problem = problem_of(size, size, k, 1, bias);
  problem.beta_zero = true;
  return problem;
}

TEST_CASE("application: graphs", "[.]") {
  const std::shared_ptr<Device> device = open_device("cuda:0");
  Device& gpu = *device;
  gpu.make_current();
  const Lane first(gpu), second(gpu), eager(gpu);
  Product a = repeatable(gpu, kSmall, 7), b = repeatable(gpu, kSmall, 9), large = repeatable(gpu, kLarge, 3);
  Product layer = repeatable(gpu, kSmall, 11), direct = repeatable(gpu, kSmall, 13, 64);
  Linear linear(kCublasLtWords, layer, 68);
  const size_t bytes = 32 << 20;
  const Buffer workspace = gpu.allocate(bytes);

  first.multiply(a);  // The drop-in now has a buffer that a graph could wrongly keep.
  CHECK(a.c.read(first.stream()) == a.expected());
  a.c.restore();
  const auto graph_a = gpu.capture(first.stream(), [&] {
    first.multiply(a);
    first.multiply(direct);
    REQUIRE(linear.run(first.handle, first.stream(), workspace.get(), bytes) == 0);
  });
  const auto graph_b = gpu.capture(second.stream(), [&] { second.multiply(b); });
  CHECK(direct.c.read(first.stream()) == direct.c.values);  // Captured, not run.

  for (int i = 0; i < 200; ++i) {
    eager.multiply(large);  // The first of these outgrows that buffer, and the cap has it freed.
    graph_a(first.stream());
    graph_b(second.stream());
  }
  CHECK(a.c.read(first.stream()) == a.expected());
  CHECK(direct.c.read(first.stream()) == direct.expected());
  CHECK(layer.c.read(first.stream()) == layer.expected(true));
  CHECK(b.c.read(second.stream()) == b.expected());
  CHECK(large.c.read(eager.stream()) == large.expected());
}

TEST_CASE("graphs survive the drop-in's growth, and replay side by side", "[gpu]") {
  if (find_devices().at(0).names.empty()) {
    report_skip("no NVIDIA GPU for the drop-in's graph test");
    return;
  }
  const DeviceInfo gpu = open_device("cuda:0")->info();
  const auto splitting = [&](const Problem& problem, int splits) {
    Winner winner = splitting_winner_of(problem, gpu);
    winner.solution.settings.splits = splits;
    return winner;
  };
  // The partial sums take 144 KiB and 1008 KiB.
  const ScratchFolder folder;
  write_database(
      folder / "gpu.db",
      {gpu,
       {splitting(repeatable_problem(kSmall), 4), splitting(repeatable_problem(kSmall, kLong, true), 4),
        splitting(repeatable_problem(kLarge), 7),
        winner_of(repeatable_problem(kSmall, 64), gpu, 2, {{"plan", {"direct"}}, {"splits", {"1"}}})}});
  const Ending ending =
      run_application("graphs", GEMMSMITH_PRELOAD,
                      {"GEMMSMITH_DB=" + folder / "gpu.db", "GEMMSMITH_LOG=2", "GEMMSMITH_WORKSPACE_MIB=1"});
  INFO(ending.output);
  CHECK(ending.succeeded);
  CHECK_THAT(ending.output, holds("served 205 of 205 calls"));
}

TEST_CASE("application: real resets", "[.]") {
  const SharedLibrary runtime(in_cuda({"libcudart.so.13", "libcudart.so.12"}), "cudaDeviceReset");
  int (*set_device)(int) = nullptr;
  int (*reset)() = nullptr;
  runtime.bind(set_device, "cudaSetDevice");
  runtime.bind(reset, "cudaDeviceReset");
  const auto multiply = [](int period) {
    const std::shared_ptr<Device> gpu = open_device("cuda:0");
    const Lane lane(*gpu);
    Product product = repeatable(*gpu, kSmall, period);
    lane.multiply(product);
    CHECK(product.c.read(lane.stream()) == product.expected());
  };
  for (const int period : {7, 9, 11}) {
    REQUIRE(set_device(0) == 0);
    multiply(period);
    REQUIRE(reset() == 0);
  }
}

TEST_CASE("the drop-in goes on serving after cudaDeviceReset has taken its kernels and workspace", "[gpu]") {
  if (find_devices().at(0).names.empty()) {
    report_skip("no NVIDIA GPU for the drop-in's reset test");
    return;
  }
  const DeviceInfo gpu = open_device("cuda:0")->info();
  const ScratchFolder folder;
  write_database(folder / "gpu.db", {gpu, {splitting_winner_of(repeatable_problem(kSmall), gpu)}});
  const Ending ending = run_application("real resets", GEMMSMITH_PRELOAD,
                                        {"GEMMSMITH_DB=" + folder / "gpu.db", "GEMMSMITH_LOG=1"});
  INFO(ending.output);
  CHECK(ending.succeeded);
  CHECK_THAT(ending.output, holds("served 3 of 3 calls"));
}

}  // namespace
}  // namespace gemmsmith::test
