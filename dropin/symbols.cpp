#include "dropin/symbols.h"

#include <dlfcn.h>
#include <link.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace gemmsmith::preload {
namespace {

Dl_info library_at(const void* address) {
  Dl_info library{};
  dladdr(address, &library);
  return library;
}

/// Looks in a loaded library and in those that it depends on. A hit keeps them loaded for good.
void* symbol_in(const char* path, const char* name) {
  void* library = path == nullptr ? nullptr : dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  void* symbol = dlsym(library, name);
  const void* ours = library_at(reinterpret_cast<void*>(&find_symbol)).dli_fbase;
  if (symbol != nullptr && library_at(symbol).dli_fbase != ours) return symbol;
  dlclose(library);
  return nullptr;
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  const auto add = [](dl_phdr_info* library, size_t, void* list) {
    if (*library->dlpi_name != '\0') static_cast<decltype(paths)*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &paths);
  return paths;
}

void* search(const char* name, const void* near) {
  if (void* symbol = symbol_in(library_at(near).dli_fname, name)) return symbol;
  if (void* symbol = dlsym(RTLD_NEXT, name)) return symbol;
  // RTLD_NEXT does not see what was opened with RTLD_LOCAL, as Python opens PyTorch.
  for (const std::string& path : loaded_libraries()) {
    if (void* symbol = symbol_in(path.c_str(), name)) return symbol;
  }
  return nullptr;
}

}  // namespace

void* find_symbol(const char* name, const void* near) {
  struct Found {
    std::mutex mutex;
    std::map<std::pair<const void*, const void*>, void*> symbols;
  };
  static auto& found = *new Found;  // Never destroyed: applications call BLAS while they exit.
  std::unique_lock lock(found.mutex);
  if (const auto entry = found.symbols.find({name, near}); entry != found.symbols.end()) return entry->second;
  lock.unlock();  // The loader has a lock of its own, and a library's constructor may call us under it.
  void* symbol = search(name, near);
  lock.lock();
  return found.symbols[{name, near}] = symbol;
}

}  // namespace gemmsmith::preload
