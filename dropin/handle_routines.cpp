#include "dropin/handle_routines.h"

#include <mutex>

#include "dropin/entry_point.h"
#include "dropin/lock_free_table.h"
#include "dropin/server.h"

namespace gemmsmith::preload {
namespace {

/// It stays when the handle is destroyed, and serves the next one at that address.
struct Handle {
  const void* address;
  std::mutex mutex{};  ///< Threads may share a handle, and none may see one workspace with another's size.
  std::byte* workspace = nullptr;
  std::atomic<size_t> bytes = 0;
};
constinit LockFreeTable<Handle, 10> handles;

Handle* find_handle(const void* address) {
  return handles.find(hash_of(address),
                      [address](const Handle& handle) { return handle.address == address; });
}

/// When a handle is destroyed, or gets a stream, which puts it back on cuBLAS's own workspace.
void forget_workspace(bool /*succeeded*/, void* address, auto...) {
  if (Handle* handle = find_handle(address)) handle->bytes.store(0, std::memory_order_relaxed);
}

void set_workspace(bool succeeded, void* address, void* workspace, size_t bytes) {
  Handle* handle = find_handle(address);
  if (handle == nullptr) handle = &handles.add(hash_of(address), address);
  const std::lock_guard lock(handle->mutex);
  handle->workspace = static_cast<std::byte*>(workspace);
  handle->bytes.store(succeeded && workspace != nullptr ? bytes : 0, std::memory_order_relaxed);
}

}  // namespace

std::span<std::byte> workspace_of(const void* cublas_handle) {
  Handle* handle = find_handle(cublas_handle);
  if (handle == nullptr) return {};
  const std::lock_guard lock(handle->mutex);
  return {handle->workspace, handle->bytes};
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
