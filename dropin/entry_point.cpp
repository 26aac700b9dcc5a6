#include "dropin/entry_point.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "dropin/gpu.h"

namespace gemmsmith::preload {
namespace {

/// A longer prefix comes before its own start.
constexpr std::array<std::string_view, 4> kPrefixes{"cublasLt", "cublas", "hipblasLt", "rocblas_"};

/// A bound entry point can stand for only one library. So of two versions in a process, the one that is
/// asked first is taken over, and the other is left wholly alone.
bool is_first_of_its_kind(const Dl_info& library, size_t prefix) {
  static std::array<std::atomic<void*>, kPrefixes.size()> firsts{};
  void* first = nullptr;
  if (!firsts.at(prefix).compare_exchange_strong(first, library.dli_fbase)) return first == library.dli_fbase;
  dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);  // Keeps it loaded, so that no other takes its address.
  return true;
}

void* bind_any(std::string_view wanted, void* own) {
  for (Binder* bind : {bind_blas_routine, bind_handle_routine, bind_lt_routine, bind_unserved_routine}) {
    if (void* ours = bind(wanted, own)) return ours;
  }
  return nullptr;
}

}  // namespace

void* redirect(void* library, const char* name, const void* caller) noexcept {
  const std::string_view wanted = name;
  if (wanted == "hipDeviceReset" && !is_ours(caller)) {
    void* own = dlsym(library, name);
    return own == nullptr || is_ours(own) ? nullptr : BoundEntry<reset_hip_device>::to(own);
  }
  const auto* prefix = std::ranges::find_if(kPrefixes, [&](auto start) { return wanted.starts_with(start); });
  // Other libraries share these prefixes, as cuBLASMp does, and must not pass for the first.
  if (prefix == kPrefixes.end() || is_ours(caller) || bind_any(wanted, nullptr) == nullptr) return nullptr;
  void* own = dlsym(library, name);
  if (own == nullptr || is_ours(own) || !is_first_of_its_kind(library_at(own), prefix - kPrefixes.begin()))
    return nullptr;
  return bind_any(wanted, own);
}

}  // namespace gemmsmith::preload
