// What this process has been given.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gemmsmith {

/// "" if the variable is not set.
std::string environment(const char* variable);
/// From 0 to `most`. Any other text gets a warning, and `otherwise`.
int64_t number_variable(const char* name, int64_t otherwise, int64_t most);
/// "gemmsmith" in the user's cache folder, or "" for a user without one. It may not exist yet.
std::string user_cache_folder();
int usable_cores();
/// A line on standard error, marked as ours, as a program's own go there too.
void say(std::string_view line);

}  // namespace gemmsmith
