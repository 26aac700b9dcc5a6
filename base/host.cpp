#include "base/host.h"

#include <sched.h>

#include <cstdlib>

namespace gemmsmith {

std::string user_cache_folder() {
  if (const auto xdg = environment("XDG_CACHE_HOME"); xdg.starts_with('/')) return xdg + "/gemmsmith";
  const auto home = environment("HOME");
  return home.empty() ? "" : home + "/.cache/gemmsmith";
}

std::string environment(const char* variable) {
  const char* value = secure_getenv(variable);
  return value != nullptr ? value : "";
}

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace gemmsmith
