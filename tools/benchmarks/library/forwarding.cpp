#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <functional>

#include "base/files.h"
#include "dropin/tally.h"
#include "runtime/device.h"
#include "runtime/vendors/entry_points.h"
#include "tools/benchmarks/library/benchmarks.h"

namespace gemmsmith {
namespace {

using blas::kCublas, blas::kCublasLt;

/// Few enough launches to fit the driver's queue, so that the host never waits for the device.
constexpr int kCalls = 100;
constexpr int kSamples = 201;
constexpr int kSize = 24;
constexpr size_t kBytes = 32 << 20;
constexpr double kOne = 1;

/// A library's function, whose failure throws Error.
template <class Signature>
struct Checked {
  Checked(const SharedLibrary& library, const char* name) { library.bind(function, name); }
  void operator()(auto... arguments) const { check_cublas(function(arguments...)); }

  Signature* function = nullptr;
};

/// A small DGEMM of a kind that few databases hold, by way of cuBLAS's own entry points or the drop-in's.
struct Caller {
  void gemm() const {
    dgemm(handle, kTranspose, kTranspose, kSize, kSize, kSize, &kOne, in, kSize, in, kSize, &kOne, out,
          kSize);
  }

  /// As PyTorch calls cuBLAS.
  void gemm_with_setup() const {
    set_stream(handle, stream);
    set_workspace(handle, workspace, kBytes / 2);
    gemm();
  }

  /// PyTorch also asks the heuristic each time.
  template <bool kAsks>
  void matmul_with_setup() const {
    const int type = kCublas.types(Type::f64);
    void *operation = nullptr, *a = nullptr, *b = nullptr, *c = nullptr;
    create_matmul(static_cast<void*>(&operation), kCublas.compute_types->f64, type);
    for (const int attribute : {kCublasLt.matmul.trans_a, kCublasLt.matmul.trans_b})
      set_attribute(operation, attribute, &kTranspose, sizeof kTranspose);
    for (void** layout : {&a, &b, &c}) create_layout(static_cast<void*>(layout), type, kSize, kSize, kSize);
    std::array<uint64_t, kCublasLt.heuristic_result_bytes / 8> result{};  // It starts with the algorithm.
    if (int found = 0; kAsks) ask(handle, operation, a, b, c, c, preference, 1, result.data(), &found);
    matmul(handle, operation, &kOne, in, a, in, b, &kOne, out, c, out, c, kAsks ? result.data() : nullptr,
           workspace, kBytes / 2, stream);
    for (void* layout : {a, b, c}) destroy_layout(layout);
    destroy_matmul(operation);
  }

  static constexpr int kTranspose = kCublas.options.trans(Trans::transpose);

  const SharedLibrary &cublas, &lt;
  void *handle, *preference;
  Stream stream;
  std::byte *in, *out = in + kBytes / 4, *workspace = in + kBytes / 2;
  Checked<GEMMSMITH_SIGNATURE(GEMM)> dgemm{cublas, "cublasDgemm_v2"};
  Checked<int(void*, void*)> set_stream{cublas, "cublasSetStream_v2"};
  Checked<int(void*, void*, size_t)> set_workspace{cublas, "cublasSetWorkspace_v2"};
  Checked<GEMMSMITH_SIGNATURE(CREATE_MATMUL)> create_matmul{lt, "cublasLtMatmulDescCreate"};
  Checked<GEMMSMITH_SIGNATURE(SET_ATTRIBUTE)> set_attribute{lt, "cublasLtMatmulDescSetAttribute"};
  Checked<GEMMSMITH_SIGNATURE(DESTROY)> destroy_matmul{lt, "cublasLtMatmulDescDestroy"};
  Checked<GEMMSMITH_SIGNATURE(CREATE_LAYOUT)> create_layout{lt, "cublasLtMatrixLayoutCreate"};
  Checked<GEMMSMITH_SIGNATURE(DESTROY)> destroy_layout{lt, "cublasLtMatrixLayoutDestroy"};
  Checked<GEMMSMITH_SIGNATURE(HEURISTIC)> ask{lt, "cublasLtMatmulAlgoGetHeuristic"};
  Checked<GEMMSMITH_SIGNATURE(MATMUL)> matmul{lt, "cublasLtMatmul"};
};

}  // namespace

void measure_forwarding(const std::string& database) {
  const std::shared_ptr<Device> device = open_device("cuda:0");
  device->make_current();
  const OwnedStream stream = device->create_stream();
  const Buffer memory = device->allocate(kBytes);
  device->fill(memory.get(), 0, kBytes, stream.get());
  const blas::CublasApi api;
  void* handle = nullptr;
  check_cublas(api.cublasCreate_v2(&handle));
  check_cublas(api.cublasSetStream_v2(handle, stream.get()));
  void* preference = nullptr;
  check_cublas(blas::LtApi(api.lt, kCublasLt).MatmulPreferenceCreate(&preference));

  // Opened, not preloaded, so that both ways can take turns in one process. It counts calls, as under `run`.
  const TemporaryFolder tallies;
  setenv("GEMMSMITH_DB", database.c_str(), 1);
  setenv(preload::kTallyVariable, tallies.path().c_str(), 1);
  const auto prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  const SharedLibrary dropin({.names = {prefix / "lib/libgemmsmith-preload.so"}}, "cublasDgemm_v2");
  const Caller direct{api.library, api.lt, handle, preference, stream.get(), memory.get()};
  const Caller forwarded{dropin, dropin, handle, preference, stream.get(), memory.get()};

  const auto host_us = [&](const Caller& caller, auto call) {
    device->synchronize(stream.get());
    return time_us([&] { std::invoke(call, caller); }, kCalls);
  };
  fmt::print("{:<44} {:>8} {:>8}\n", "host us for each call", "cuBLAS", "added");
  for (const auto& [name, call] :
       {std::pair{"cublasDgemm", &Caller::gemm},
        {"the same, setting stream and workspace", &Caller::gemm_with_setup},
        {"cublasLtMatmul, with new descriptors", &Caller::matmul_with_setup<false>},
        {"the same, asking the heuristic", &Caller::matmul_with_setup<true>}}) {
    std::vector<double> own(kSamples), added(kSamples);
    for (int i = 0; i < kSamples; ++i) {
      own[i] = host_us(direct, call);
      added[i] = host_us(forwarded, call) - own[i];
    }
    fmt::print("{:<44} {:>8.2f} {:>8.2f}\n", name, quantile(own, 0.5), quantile(added, 0.5));
  }
  device->synchronize(stream.get());
  const preload::Counts counts = preload::Tally::read_all(tallies.path());
  for (const std::string& line : preload::summary_of(counts)) fmt::print("{}\n", line);
  if (counts.contains(preload::kServed) || counts.contains(preload::kPicked))
    throw Error("the calls were not forwarded; use a database without small FP64 products");
}

}  // namespace gemmsmith
