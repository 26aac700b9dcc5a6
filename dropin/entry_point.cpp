#include "dropin/entry_point.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "dropin/gpu.h"

namespace gemmsmith::preload {
namespace {

/// A longer prefix comes before its own start.
constexpr std::array<std::string_view, 4> kPrefixes{"cublasLt", "cublas", "hipblasLt", "rocblas_"};
constexpr std::string_view kHipReset = "hipDeviceReset";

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

const std::string_view* prefix_of(std::string_view name) {
  return std::ranges::find_if(kPrefixes, [&](auto start) { return name.starts_with(start); });
}

/// Other libraries share the prefixes, as cuBLASMp does.
bool is_taken_over(std::string_view name) {
  return name == kHipReset || (prefix_of(name) != kPrefixes.end() && bind_any(name, nullptr) != nullptr);
}

}  // namespace

void* redirect(void* library, const char* name, const void* caller) noexcept {
  if (!is_taken_over(name) || is_ours(caller)) return nullptr;
  void* own = dlsym(library, name);
  if (own == nullptr || is_ours(own)) return nullptr;
  if (name == kHipReset) return BoundEntry<reset_hip_device>::to(own);
  const bool is_first = is_first_of_its_kind(library_at(own), prefix_of(name) - kPrefixes.begin());
  return is_first ? bind_any(name, own) : nullptr;
}

bool finds_only_ours(void* library, const char* name, const void* caller) noexcept {
  if (!is_taken_over(name) || is_ours(caller)) return false;
  return is_ours(dlsym(library == RTLD_NEXT ? RTLD_DEFAULT : library, name)) && !is_defined_elsewhere(name);
}

}  // namespace gemmsmith::preload
