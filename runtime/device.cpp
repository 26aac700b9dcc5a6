#include "runtime/device.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "runtime/devices/cpu_device.h"
#include "runtime/devices/gpu_device.h"

namespace gemmsmith {
namespace {

struct GpuPlatform {
  Platform platform;
  int (*count)();
  std::shared_ptr<Device> (*open)(int ordinal);
};

constexpr GpuPlatform kGpuPlatforms[] = {
    {Platform::cuda, count_cuda_devices, open_cuda_device},
    {Platform::hip, count_hip_devices, open_hip_device},
};

PlatformDevices devices_of(const GpuPlatform& gpus) {
  PlatformDevices found{gpus.platform};
  try {
    const int count = gpus.count();
    for (int i = 0; i < count; ++i) found.names.push_back(fmt::format("{}:{}", name_of(gpus.platform), i));
  } catch (const Error& error) {
    found.why_none = error.what();
  }
  return found;
}

std::shared_ptr<Device> open_named(const GpuPlatform& gpus, const std::string& name) {
  const PlatformDevices found = devices_of(gpus);
  const auto place = std::ranges::find(found.names, name);
  if (place != found.names.end()) return gpus.open(static_cast<int>(place - found.names.begin()));
  throw InputError(
      fmt::format("there is no device {}: {}", printable(name),
                  found.names.empty() ? found.why_none : "choose from " + join(found.names, ", ")));
}

}  // namespace

std::vector<PlatformDevices> find_devices() {
  std::vector<PlatformDevices> all;
  for (const auto& gpus : kGpuPlatforms) all.push_back(devices_of(gpus));
  all.push_back({Platform::cpu, {"cpu"}});
  return all;
}

std::shared_ptr<Device> open_device(const std::string& name) {
  for (const auto& gpus : kGpuPlatforms) {
    if (name.empty() && !devices_of(gpus).names.empty()) return gpus.open(0);
    if (name.starts_with(fmt::format("{}:", name_of(gpus.platform)))) return open_named(gpus, name);
  }
  if (name.empty() || name == "cpu") return open_cpu_device();
  throw InputError(fmt::format("{} is no device name; use cpu, cuda:N or hip:N", in_quotes(name)));
}

}  // namespace gemmsmith
