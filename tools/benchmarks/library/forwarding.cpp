#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <functional>

#include "base/files.h"
#include "base/stopwatch.h"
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

void check(int status) {
  if (status != 0) throw Error(fmt::format("cuBLAS failed with status {}", status));
}

/// A small DGEMM of a kind that few databases hold, by way of cuBLAS's own entry points or the drop-in's.
class Caller {
 public:
  Caller(const SharedLibrary& cublas, const SharedLibrary& lt, void* handle, void* preference, Stream stream,
         std::byte* memory)
      : handle_(handle),
        preference_(preference),
        stream_(stream),
        in_(memory),
        out_(memory + kBytes / 4),
        workspace_(memory + kBytes / 2) {
    cublas.bind(dgemm_, "cublasDgemm_v2");
    cublas.bind(set_stream_, "cublasSetStream_v2");
    cublas.bind(set_workspace_, "cublasSetWorkspace_v2");
    lt.bind(create_matmul_, "cublasLtMatmulDescCreate");
    lt.bind(set_attribute_, "cublasLtMatmulDescSetAttribute");
    lt.bind(destroy_matmul_, "cublasLtMatmulDescDestroy");
    lt.bind(create_layout_, "cublasLtMatrixLayoutCreate");
    lt.bind(destroy_layout_, "cublasLtMatrixLayoutDestroy");
    lt.bind(ask_, "cublasLtMatmulAlgoGetHeuristic");
    lt.bind(matmul_, "cublasLtMatmul");
  }

  void gemm() const {
    check(dgemm_(handle_, kTranspose, kTranspose, kSize, kSize, kSize, &kOne, in_, kSize, in_, kSize, &kOne,
                 out_, kSize));
  }

  /// As PyTorch calls cuBLAS.
  void gemm_with_setup() const {
    check(set_stream_(handle_, stream_));
    check(set_workspace_(handle_, workspace_, kBytes / 2));
    gemm();
  }

  /// PyTorch also asks the heuristic each time.
  template <bool kAsks>
  void matmul_with_setup() const {
    const int type = kCublas.types(Type::f64);
    void *operation = nullptr, *a = nullptr, *b = nullptr, *c = nullptr;
    check(create_matmul_(static_cast<void*>(&operation), kCublas.compute_types->f64, type));
    for (const int attribute : {kCublasLt.matmul.trans_a, kCublasLt.matmul.trans_b})
      check(set_attribute_(operation, attribute, &kTranspose, sizeof kTranspose));
    for (void** layout : {&a, &b, &c})
      check(create_layout_(static_cast<void*>(layout), type, kSize, kSize, kSize));
    std::array<uint64_t, kCublasLt.heuristic_result_bytes / 8> result{};  // It starts with the algorithm.
    if (int found = 0; kAsks)
      check(ask_(handle_, operation, a, b, c, c, preference_, 1, result.data(), &found));
    check(matmul_(handle_, operation, &kOne, in_, a, in_, b, &kOne, out_, c, out_, c,
                  kAsks ? result.data() : nullptr, workspace_, kBytes / 2, stream_));
    for (void* layout : {a, b, c}) check(destroy_layout_(layout));
    check(destroy_matmul_(operation));
  }

 private:
  static constexpr int kTranspose = kCublas.options.trans(Trans::transpose);

  void *handle_, *preference_;
  Stream stream_;
  std::byte *in_, *out_, *workspace_;
  GEMMSMITH_SIGNATURE(GEMM) * dgemm_ = nullptr;
  int (*set_stream_)(void*, void*) = nullptr;
  int (*set_workspace_)(void*, void*, size_t) = nullptr;
  GEMMSMITH_SIGNATURE(CREATE_MATMUL) * create_matmul_ = nullptr;
  GEMMSMITH_SIGNATURE(SET_ATTRIBUTE) * set_attribute_ = nullptr;
  GEMMSMITH_SIGNATURE(CREATE_LAYOUT) * create_layout_ = nullptr;
  GEMMSMITH_SIGNATURE(DESTROY) * destroy_matmul_ = nullptr, *destroy_layout_ = nullptr;
  GEMMSMITH_SIGNATURE(HEURISTIC) * ask_ = nullptr;
  GEMMSMITH_SIGNATURE(MATMUL) * matmul_ = nullptr;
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
  check(api.cublasCreate_v2(&handle));
  check(api.cublasSetStream_v2(handle, stream.get()));
  void* preference = nullptr;
  check(blas::LtApi(api.lt, kCublasLt).MatmulPreferenceCreate(&preference));

  // Opened, not preloaded, so that both ways can take turns in one process. It counts calls, as under `run`.
  const TemporaryFolder tallies;
  setenv("GEMMSMITH_DB", database.c_str(), 1);
  setenv(preload::kTallyVariable, tallies.path().c_str(), 1);
  const auto prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  const SharedLibrary dropin({.names = {prefix / "lib/libgemmsmith-preload.so"}}, "cublasDgemm_v2");
  const Caller direct(api.library, api.lt, handle, preference, stream.get(), memory.get());
  const Caller forwarded(dropin, dropin, handle, preference, stream.get(), memory.get());

  const auto time_us = [&](const Caller& caller, auto call) {
    device->synchronize(stream.get());
    const Stopwatch stopwatch;
    for (int i = 0; i < kCalls; ++i) std::invoke(call, caller);
    return stopwatch.seconds() * 1e6 / kCalls;
  };
  fmt::print("{:<44} {:>8} {:>8}\n", "host us for each call", "cuBLAS", "added");
  for (const auto& [name, call] :
       {std::pair{"cublasDgemm", &Caller::gemm},
        {"the same, setting stream and workspace", &Caller::gemm_with_setup},
        {"cublasLtMatmul, with new descriptors", &Caller::matmul_with_setup<false>},
        {"the same, asking the heuristic", &Caller::matmul_with_setup<true>}}) {
    std::vector<double> own(kSamples), added(kSamples);
    for (int i = 0; i < kSamples; ++i) {
      own[i] = time_us(direct, call);
      added[i] = time_us(forwarded, call) - own[i];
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
