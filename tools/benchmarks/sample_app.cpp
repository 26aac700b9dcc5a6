// A program for trying `gemmsmith record`, `tune` and `run`. It knows nothing of the drop-in: it calls cuBLAS
// or rocBLAS for the FP32 products of a few convolutional layers.
#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <functional>

#include "base/stopwatch.h"
#include "runtime/device.h"
#include "runtime/vendors/entry_points.h"

namespace gemmsmith {
namespace {

struct Layer {
  int pixels, outputs, inputs, images;
};
constexpr std::array<Layer, 4> kLayers{
    {{289, 384, 1024, 32}, {289, 192, 768, 32}, {1225, 64, 288, 32}, {49, 512, 2048, 64}}};
constexpr int kSteps = 5000;
constexpr size_t kOperandBytes = 64 << 20;

using Multiply = std::function<int(const Layer&, const void* a, const void* b, void* c)>;

/// Both vendors' strided SGEMM take the same arguments. Every image shares the weights, B.
Multiply sgemm_of(const SharedLibrary& library, const char* name, int (*create)(void**), int plain) {
  GEMMSMITH_SIGNATURE(STRIDED_GEMM)* sgemm = nullptr;
  library.bind(sgemm, name);
  void* handle = nullptr;
  if (create(&handle) != 0) throw Error("the vendor's BLAS does not start");
  return [=](const Layer& layer, const void* a, const void* b, void* c) {
    const auto [m, n, k, batch] = layer;
    const float one = 1, zero = 0;
    return sgemm(handle, plain, plain, m, n, k, &one, a, m, int64_t{m} * k, b, k, 0, &zero, c, m,
                 int64_t{m} * n, batch);
  };
}

Multiply vendors_sgemm(Platform platform) {
  if (platform == Platform::cpu) throw Error("this program needs a GPU");
  if (platform == Platform::cuda) {
    const blas::CublasApi api;
    return sgemm_of(api.library, "cublasSgemmStridedBatched", api.cublasCreate_v2,
                    blas::kCublas.options.trans(Trans::none));
  }
  const blas::RocblasApi api;
  return sgemm_of(api.library, "rocblas_sgemm_strided_batched", api.rocblas_create_handle,
                  blas::kRocblas.options.trans(Trans::none));
}

void run() {
  const std::shared_ptr<Device> device = open_device("");
  device->make_current();
  const Multiply multiply = vendors_sgemm(device->info().platform);
  std::array<Buffer, 3> operands;
  for (Buffer& operand : operands) {
    operand = device->allocate(kOperandBytes);
    device->fill(operand.get(), 0x3c, kOperandBytes, nullptr);  // About 0.01 each.
  }
  const Stopwatch stopwatch;
  for (int step = 0; step < kSteps; ++step) {
    for (const Layer& layer : kLayers) {
      if (multiply(layer, operands[0].get(), operands[1].get(), operands[2].get()) != 0)
        throw Error("SGEMM failed");
    }
  }
  device->synchronize(nullptr);
  fmt::print("{} steps took {:.2f} s\n", kSteps, stopwatch.seconds());
}

}  // namespace
}  // namespace gemmsmith

int main() try {
  gemmsmith::run();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
