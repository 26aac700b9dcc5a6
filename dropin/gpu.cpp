#include "dropin/gpu.h"

#include <fmt/core.h>

#include "dropin/symbols.h"

namespace gemmsmith::preload {
namespace {

template <class Function>
void bind(Function*& function, const char* name) {
  function = find_function<Function>(name);
  if (function == nullptr) throw Error(fmt::format("no loaded library has {}", name));
}

}  // namespace

Gpu::Gpu(Platform platform) {
  const bool is_cuda = platform == Platform::cuda;
#define GEMMSMITH_BIND(member, cuda, hip, ...) bind(member, is_cuda ? #cuda : #hip);
  GEMMSMITH_GPU_FUNCTIONS(GEMMSMITH_BIND)
  if (is_cuda) {
    bind(get_context_, "cuCtxGetCurrent");
    bind(retain_primary_context_, "cuDevicePrimaryCtxRetain");
  } else {
    bind(peek_at_last_error_, "hipPeekAtLastError");
    bind(take_last_error_, "hipGetLastError");
  }
}

std::optional<int> Gpu::current_device() {
  const HideErrors hidden(*this);
  int device = -1;
  if (get_device(&device) != 0 || device < 0) return std::nullopt;
  if (get_context_ == nullptr) return device;

  const std::lock_guard lock(mutex_);
  if (std::ssize(primary_contexts_) <= device) primary_contexts_.resize(device + 1);
  void*& primary = primary_contexts_[device];
  if (primary == nullptr && retain_primary_context_(&primary, device) != 0) return std::nullopt;
  void* current = nullptr;
  return get_context_(&current) == 0 && current == primary ? std::optional(device) : std::nullopt;
}

bool Gpu::is_capturing(Stream stream) const {
  int status = kNotCapturing;
  return get_capture_status(stream, &status) != 0 || status != kNotCapturing;
}

}  // namespace gemmsmith::preload
