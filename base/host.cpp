#include "base/host.h"

#include <fmt/core.h>
#include <sched.h>

#include <cstdio>
#include <cstdlib>

#include "base/text.h"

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

void say(std::string_view line) { std::fputs(fmt::format("gemmsmith: {}\n", line).c_str(), stderr); }

int64_t number_variable(const char* name, int64_t otherwise, int64_t most) {
  const std::string text = environment(name);
  const int64_t number = text.empty() ? otherwise : to_integer(text).value_or(-1);
  if (number >= 0 && number <= most) return number;
  say(fmt::format("{} is {}, not a number from 0 to {}; using {}", name, in_quotes(text), most, otherwise));
  return otherwise;
}

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace gemmsmith
