#include "runtime/devices/hip_figures.h"

#include <map>
#include <string_view>

#include "base/host.h"

namespace gemmsmith {

DeviceInfo corrected_hip_figures(DeviceInfo info) {
  // The largest of each architecture: it is better to flush too much before a cold timing than too little.
  static const std::map<std::string_view, int64_t> infinity_cache_mib = {
      {"gfx942", 256}, {"gfx950", 256}, {"gfx1030", 128}, {"gfx1031", 96}, {"gfx1032", 32}, {"gfx1034", 16},
      {"gfx1100", 96}, {"gfx1101", 64}, {"gfx1102", 32},  {"gfx1151", 32}, {"gfx1200", 32}, {"gfx1201", 64}};
  if (infinity_cache_mib.contains(info.arch)) info.cache_bytes = infinity_cache_mib.at(info.arch) << 20;

  if (info.arch.starts_with("gfx94") || info.arch.starts_with("gfx95")) {
    info.memory_gb_per_s *= 2;  // HBM3
  } else if (info.arch.starts_with("gfx1")) {
    info.memory_gb_per_s *= info.arch.starts_with("gfx115") ? 4 : 8;  // LPDDR5, or else GDDR6
    if (environment("GPU_ENABLE_WGP_MODE") != "0") info.units *= 2;
  }
  return info;
}

}  // namespace gemmsmith
