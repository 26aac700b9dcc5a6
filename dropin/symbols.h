// Finds the vendors' own functions among the libraries that the application has loaded.
#pragma once

#include <dlfcn.h>

namespace gemmsmith::preload {

Dl_info library_at(const void* address);
/// Whether the address is within the drop-in.
bool is_ours(const void* address);

/// Whether a loaded library other than ours defines it.
bool is_defined_elsewhere(const char* name);

/// The definition of `name`, other than ours, that code at `near` would reach; failing that, any. Null if
/// there is none. Going by the caller keeps two versions of a vendor's library in one process apart. `name`
/// is a literal. Thread-safe.
void* find_symbol(const char* name, const void* near);

template <class Function>
Function* find_function(const char* name, const void* near = nullptr) {
  return reinterpret_cast<Function*>(find_symbol(name, near));
}

}  // namespace gemmsmith::preload
