#include "dropin/symbols.h"

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "base/fork.h"
#include "base/shared_library.h"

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

void* search(const char* name, const void* near) {
  if (void* symbol = symbol_in(library_at(near).dli_fname, name)) return symbol;
  if (void* symbol = dlsym(RTLD_NEXT, name)) return symbol;
  // RTLD_NEXT does not see what was opened with RTLD_LOCAL, as Python opens PyTorch.
  for (const std::string& path : loaded_libraries()) {
    if (void* symbol = symbol_in(path.c_str(), name)) return symbol;
  }
  return nullptr;
}

void* find_for_all_threads(const char* name, const void* near) {
  // Never destroyed: applications call BLAS while they exit.
  static auto& found = *new std::map<std::pair<const void*, const void*>, void*>;
  {
    const std::shared_lock lock(lookup_mutex());
    if (const auto entry = found.find({name, near}); entry != found.end()) return entry->second;
  }
  // Without our lock: the loader has its own, and a library's constructor may call us under that.
  void* symbol = search(name, near);
  const std::unique_lock lock(lookup_mutex());
  return found[{name, near}] = symbol;
}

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
  // Every call of BLAS looks up several symbols, so each thread keeps its latest, and takes no lock for them.
  struct Recent {
    const void *name, *near;
    void* symbol;
  };
  thread_local std::array<Recent, 64> recents{};
  const uintptr_t key = reinterpret_cast<uintptr_t>(name) + reinterpret_cast<uintptr_t>(near);
  const size_t place = (key * 0x9E3779B97F4A7C15U >> 32U) % recents.size();
  if (recents[place].name != name || recents[place].near != near)
    recents[place] = {name, near, find_for_all_threads(name, near)};
  return recents[place].symbol;
}

}  // namespace gemmsmith::preload
