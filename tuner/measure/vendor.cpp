#include "tuner/measure/vendor.h"

#include <fmt/core.h>

#include "tuner/measure/vendors/libraries.h"

namespace gemmsmith {
namespace {

struct Baseline {
  std::string (*version)();
  std::unique_ptr<Vendor> (*open)(const std::shared_ptr<Device>&);
};

Baseline baseline_of(Platform platform) {
  if (platform == Platform::cuda) return {blas::cublas_version, blas::open_cublas};
  if (platform == Platform::hip) return {blas::rocblas_version, blas::open_rocblas};
  return {blas::openblas_version, blas::open_openblas};
}

}  // namespace

std::string vendor_version(Platform platform) { return baseline_of(platform).version(); }

std::unique_ptr<Vendor> open_vendor(const std::shared_ptr<Device>& device) {
  const Baseline baseline = baseline_of(device->info().platform);
  std::string version;
  try {
    version = baseline.version();
    return baseline.open(device);
  } catch (const Error& error) {
    if (!version.empty())
      fmt::print(stderr, "{} did not start, so there is no baseline: {}\n", version, error.what());
    return nullptr;
  }
}

}  // namespace gemmsmith
