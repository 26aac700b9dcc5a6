// What this process has been given.
#pragma once

#include <string>

namespace gemmsmith {

/// "" if the variable is not set.
std::string environment(const char* variable);
/// "gemmsmith" in the user's cache folder, or "" for a user without one. It may not exist yet.
std::string user_cache_folder();
int usable_cores();

}  // namespace gemmsmith
