#include "dropin/symbols.h"

#include <string>

#include "base/shared_library.h"
#include "dropin/lock_free_table.h"

namespace gemmsmith::preload {
namespace {

/// Looks in a loaded library and in those that it depends on. A hit keeps them loaded for good.
void* symbol_in(const char* path, const char* name) {
  void* library = path == nullptr ? nullptr : dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  void* symbol = dlsym(library, name);
  if (symbol != nullptr && !is_ours(symbol)) return symbol;
  dlclose(library);
  return nullptr;
}

[[gnu::cold]] void* search(const char* name, const void* near) {
  if (void* symbol = symbol_in(library_at(near).dli_fname, name)) return symbol;
  if (void* symbol = dlsym(RTLD_NEXT, name)) return symbol;
  // RTLD_NEXT does not see what was opened with RTLD_LOCAL, as Python opens PyTorch.
  for (const std::string& path : loaded_libraries()) {
    if (void* symbol = symbol_in(path.c_str(), name)) return symbol;
  }
  return nullptr;
}

struct Found {
  const void *name, *near;
  void* symbol;
};
constinit LockFreeTable<Found, 10> found;

}  // namespace

Dl_info library_at(const void* address) {
  Dl_info library{};
  dladdr(address, &library);
  return library;
}

bool is_ours(const void* address) {
  return library_at(address).dli_fbase == library_at(reinterpret_cast<void*>(&is_ours)).dli_fbase;
}

void* find_symbol(const char* name, const void* near) {
  const size_t hash = hash_of(name) + hash_of(near);
  const Found* known = found.find(hash, [&](const Found& f) { return f.name == name && f.near == near; });
  return (known != nullptr ? *known : found.add(hash, name, near, search(name, near))).symbol;
}

}  // namespace gemmsmith::preload
