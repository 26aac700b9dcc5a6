#include "tuner/measure/vendor.h"

#include <fmt/core.h>

#include "tuner/measure/vendors/libraries.h"

namespace gemmsmith {

std::string vendor_version(Platform platform) {
  if (platform == Platform::cpu) return blas::openblas_version();
  return platform == Platform::cuda ? blas::cublas_version() : blas::rocblas_version();
}

std::unique_ptr<Vendor> open_vendor(const std::shared_ptr<Device>& device) {
  const Platform platform = device->info().platform;
  std::string version;
  try {
    version = vendor_version(platform);
    if (platform == Platform::cpu) return blas::open_openblas(device);
    return platform == Platform::cuda ? blas::open_cublas(device) : blas::open_rocblas(device);
  } catch (const Error& error) {
    if (!version.empty())
      fmt::print(stderr, "{} did not start, so there is no baseline: {}\n", version, error.what());
    return nullptr;
  }
}

}  // namespace gemmsmith
