#include "dropin/symbols.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/host.h"
#include "base/shared_library.h"
#include "dropin/lock_free_table.h"

namespace gemmsmith::preload {
namespace {

/// Looks in a loaded library and in those that it depends on. The one that defines it stays loaded for good,
/// while the one that was asked may be a plugin that the application will unload.
void* symbol_in(const char* path, const char* name) {
  void* library = path == nullptr ? nullptr : dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  void* symbol = dlsym(library, name);
  if (is_ours(symbol)) symbol = nullptr;
  if (symbol != nullptr) dlopen(library_at(symbol).dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  dlclose(library);
  return symbol;
}

/// Such a library may be a tracer, whose own routine has just called ours.
bool is_loaded_before_us(const void* symbol) {
  const std::vector<std::string> paths = loaded_libraries();
  const auto place_of = [&paths](const void* address) {
    return std::ranges::find(paths, library_at(address).dli_fname);
  };
  return place_of(symbol) < place_of(reinterpret_cast<void*>(&is_ours));
}

/// RTLD_NEXT does not see what was opened with RTLD_LOCAL, as Python opens PyTorch.
std::vector<void*> all_definitions(const char* name) {
  std::vector<void*> symbols;
  for (const std::string& path : loaded_libraries()) {
    void* symbol = symbol_in(path.c_str(), name);
    if (symbol != nullptr && std::ranges::count(symbols, symbol) == 0) symbols.push_back(symbol);
  }
  return symbols;
}

[[gnu::cold]] void* search(const char* name, const void* near) {
  void* callers = symbol_in(library_at(near).dli_fname, name);
  if (callers != nullptr && !is_loaded_before_us(callers)) return callers;
  if (void* next = dlsym(RTLD_NEXT, name)) return next;

  std::vector<void*> symbols = all_definitions(name);
  if (symbols.empty()) return nullptr;
  if (std::ranges::all_of(symbols, is_loaded_before_us)) return symbols.back();
  std::erase_if(symbols, is_loaded_before_us);
  static std::atomic_flag warned;
  if (near != nullptr && symbols.size() > 1 && !warned.test_and_set()) {
    say(fmt::format("cannot tell whether a call of {} is meant for {} or {}; it goes to the first", name,
                    library_at(symbols[0]).dli_fname, library_at(symbols[1]).dli_fname));
  }
  return symbols.front();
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

bool is_defined_elsewhere(const char* name) {
  const auto defines = [name](const std::string& path) { return symbol_in(path.c_str(), name) != nullptr; };
  return std::ranges::any_of(loaded_libraries(), defines);
}

void* find_symbol(const char* name, const void* near) {
  const size_t hash = hash_of(name) + hash_of(near);
  const Found* known = found.find(hash, [&](const Found& f) { return f.name == name && f.near == near; });
  return (known != nullptr ? *known : found.add(hash, name, near, search(name, near))).symbol;
}

}  // namespace gemmsmith::preload
