#include "dropin/handle_routines.h"

#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "base/fork.h"
#include "dropin/entry_point.h"
#include "dropin/server.h"

namespace gemmsmith::preload {
namespace {

/// By handle, under lookup_mutex(). Never destroyed: applications destroy handles while they exit.
auto& workspaces() {
  static auto& all = *new std::unordered_map<const void*, std::span<std::byte>>;
  return all;
}

void set_workspace(bool succeeded, void* handle, void* workspace, size_t bytes) {
  const std::unique_lock lock(lookup_mutex());
  workspaces()[handle] = {static_cast<std::byte*>(workspace), succeeded && workspace != nullptr ? bytes : 0};
}

/// It puts the handle back on cuBLAS's own workspace.
void set_stream(bool /*succeeded*/, void* handle, void* /*stream*/) {
  set_workspace(true, handle, nullptr, 0);
}

void destroy(bool /*succeeded*/, void* handle) {
  const std::unique_lock lock(lookup_mutex());
  workspaces().erase(handle);
}

}  // namespace

std::span<std::byte> workspace_of(const void* cublas_handle) {
  const std::shared_lock lock(lookup_mutex());
  const auto found = workspaces().find(cublas_handle);
  return found == workspaces().end() ? std::span<std::byte>() : found->second;
}

#define GEMMSMITH_DEFINE(vendor, name, form, handler)                                                \
  GEMMSMITH_ENTRY_POINT(name, form) {                                                                \
    if (own == nullptr) return report_missing(vendor, #name);                                        \
    const int status = reinterpret_cast<GEMMSMITH_SIGNATURE(form)*>(own)(GEMMSMITH_ARGUMENTS(form)); \
    handler(status == 0, GEMMSMITH_ARGUMENTS(form));                                                 \
    return status;                                                                                   \
  }
GEMMSMITH_HANDLE_ROUTINES(GEMMSMITH_DEFINE)

void* bind_handle_routine(std::string_view wanted, void* own) {
  GEMMSMITH_HANDLE_ROUTINES(GEMMSMITH_BIND_ROUTINE)
  return nullptr;
}

}  // namespace gemmsmith::preload
