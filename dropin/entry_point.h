// How an application enters the drop-in: through the dynamic linker, or by a pointer from dlsym.
#pragma once

#include <atomic>
#include <string_view>

#include "dropin/routines.h"
#include "dropin/symbols.h"

/// Defines the exported routine `name`, and begins `run_name`, its body. That also takes `own`, the vendor's
/// routine, which is null if no loaded library has it.
#define GEMMSMITH_ENTRY_POINT(name, form)                                                          \
  static int run_##name(void* own, GEMMSMITH_PARAMETERS(form));                                    \
  GEMMSMITH_EXPORT int name(GEMMSMITH_PARAMETERS(form)) {                                          \
    return run_##name(find_symbol(#name, __builtin_return_address(0)), GEMMSMITH_ARGUMENTS(form)); \
  }                                                                                                \
  static int run_##name(void* own, GEMMSMITH_PARAMETERS(form))

/// Applies GEMMSMITH_DEFINE(vendor, name, form, ...) to a table's routines, and to their _64 forms.
#define GEMMSMITH_DEFINE_64(vendor, name, ...) GEMMSMITH_DEFINE(vendor, name##_64, __VA_ARGS__)
#define GEMMSMITH_DEFINE_BOTH_WIDTHS(TABLE) \
  TABLE(GEMMSMITH_DEFINE)                   \
  namespace ilp64 {                         \
  using BlasInt = int64_t;                  \
  TABLE(GEMMSMITH_DEFINE_64)                \
  }

// For a table, within a Binder.
#define GEMMSMITH_BIND_ROUTINE(vendor, name, ...) \
  if (wanted == #name) return BoundEntry<run_##name>::to(own);
#define GEMMSMITH_BIND_BOTH_WIDTHS(vendor, name, ...) \
  GEMMSMITH_BIND_ROUTINE(vendor, name, )              \
  if (wanted == #name "_64") return BoundEntry<ilp64::run_##name##_64>::to(own);

namespace gemmsmith::preload {

/// The entry point that dlsym hands out. It knows the vendor's routine, whoever calls it.
template <auto kBody>
struct BoundEntry;

template <class... Parameters, int (*kBody)(void*, Parameters...)>
struct BoundEntry<kBody> {
  static void* to(void* vendors) {
    if (vendors != nullptr) own = vendors;
    return reinterpret_cast<void*>(&call);
  }
  static int call(Parameters... arguments) { return kBody(own, arguments...); }
  static inline std::atomic<void*> own = nullptr;
};

/// Our entry point for a routine, bound to the vendor's `own`; null if we do not take it over. With a
/// null `own`, it only answers, and binds nothing.
using Binder = void*(std::string_view wanted, void* own);
Binder bind_blas_routine, bind_handle_routine, bind_lt_routine, bind_unserved_routine;

/// Our entry point in place of what `library` has under `name`, or null to leave the lookup alone.
void* redirect(void* library, const char* name, const void* caller) noexcept;
/// Whether the lookup would find our export of a routine that no loaded library has.
bool finds_only_ours(void* library, const char* name, const void* caller) noexcept;

}  // namespace gemmsmith::preload
