// A program that opens a vendor's library itself, as JAX does, asks that library for each routine by name,
// and so passes a preloaded one by. We answer such questions with our own entry points.

#include <dlfcn.h>

#include "dropin/entry_point.h"

#if __has_cpp_attribute(clang::musttail)
#define GEMMSMITH_TAIL_CALL [[clang::musttail]]
#else
#define GEMMSMITH_TAIL_CALL  // The build optimises this file, which has the same effect.
#endif

namespace {

using Dlsym = void* (*)(void*, const char*);

#ifdef __x86_64__
constexpr const char* kFirstVersion = "GLIBC_2.2.5";
#else
constexpr const char* kFirstVersion = "GLIBC_2.17";
#endif

/// glibc's, or that of a later preloaded library. This may run before any constructor, and inside malloc.
Dlsym next_dlsym() {
  static Dlsym known = nullptr;
  Dlsym next = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (next != nullptr) return next;
  const auto glibcs = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", kFirstVersion));
  next = reinterpret_cast<Dlsym>(glibcs(RTLD_NEXT, "dlsym"));
  __atomic_store_n(&known, next, __ATOMIC_RELAXED);
  return next;
}

}  // namespace

// It has a name of its own here, as glibc declares dlsym noexcept, which would rule out the tail call.
GEMMSMITH_EXPORT void* our_dlsym(void* library, const char* name) asm("dlsym");

void* our_dlsym(void* library, const char* name) {
  if (library != RTLD_DEFAULT && library != RTLD_NEXT) {
    if (void* ours = gemmsmith::preload::redirect(library, name, __builtin_return_address(0))) return ours;
  }
  // A program may look for a routine to learn whether it has yet to load the library.
  if (gemmsmith::preload::finds_only_ours(library, name, __builtin_return_address(0))) {
    next_dlsym()(RTLD_NEXT, name);  // Fails, and so sets dlerror.
    return nullptr;
  }
  // What RTLD_NEXT and RTLD_DEFAULT mean depends on the return address, which must stay our caller's.
  GEMMSMITH_TAIL_CALL return next_dlsym()(library, name);
}
