#include "dropin/gpu.h"

#include <fmt/core.h>

#include <array>
#include <atomic>

#include "dropin/routines.h"
#include "dropin/symbols.h"

namespace gemmsmith::preload {
namespace {

/// Devices that share a count only start afresh more often than they need to.
std::atomic<intptr_t>& hip_resets(int device) {
  static std::array<std::atomic<intptr_t>, 64> counts{};
  return counts[static_cast<size_t>(device) % counts.size()];
}

template <class Function>
Function* require(const char* name) {
  auto* function = find_function<Function>(name);
  if (function == nullptr) throw Error(fmt::format("no loaded library has {}", name));
  return function;
}

template <class Function>
void bind(Function*& function, const char* name) {
  function = require<Function>(name);
}

}  // namespace

int reset_hip_device(void* own) {
  constexpr int kNotInitialised = 3;
  if (own == nullptr) return kNotInitialised;
  auto* get_device = find_function<int(int*)>("hipGetDevice");
  if (int device = 0; get_device != nullptr && get_device(&device) == 0) ++hip_resets(device);
  return reinterpret_cast<int (*)()>(own)();
}

GEMMSMITH_EXPORT int hipDeviceReset() {
  return reset_hip_device(find_symbol("hipDeviceReset", __builtin_return_address(0)));
}

Gpu::Gpu(Platform platform) : platform(platform) {
  const bool is_cuda = platform == Platform::cuda;
#define GEMMSMITH_BIND(member, cuda, hip, ...) bind(member, is_cuda ? #cuda : #hip);
  GEMMSMITH_GPU_FUNCTIONS(GEMMSMITH_BIND)
  if (is_cuda) {
    bind(get_context_, "cuCtxGetCurrent");
    get_context_id_ = find_function<GetContextId>("cuCtxGetId");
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

intptr_t Gpu::current_context() const {
  if (uint64_t id = 0; get_context_id_ != nullptr)
    return get_context_id_(nullptr, &id) == 0 ? static_cast<intptr_t>(id) : -1;
  if (get_context_ != nullptr) {
    void* context = nullptr;
    return get_context_(&context) == 0 ? reinterpret_cast<intptr_t>(context) : -1;
  }
  const HideErrors hidden(*this);
  int device = -1;
  return get_device(&device) == 0 ? hip_resets(device) << 32 | device : -1;
}

bool Gpu::is_capturing(Stream stream) const {
  int status = kNotCapturing;
  return get_capture_status(stream, &status) != 0 || status != kNotCapturing;
}

Capture Gpu::capture_on(Stream stream) const {
  auto* get_info = require<GetCaptureInfo>(platform == Platform::cuda ? "cuStreamGetCaptureInfo_v2"
                                                                      : "hipStreamGetCaptureInfo_v2");
  Capture capture;
  int status = kNotCapturing;
  if (get_info(stream, &status, &capture.id, &capture.graph, nullptr, nullptr) != 0 || status != kCapturing)
    throw Error("the stream's capture has failed, or cannot be read");
  return capture;
}

void Gpu::call_when_gone(const Capture& capture, void (*release)(void*), void* object) const {
  if (platform != Platform::cuda) return;
  void* reference = nullptr;
  int status = require<CreateUserObject>("cuUserObjectCreate")(
      &reference, object, reinterpret_cast<void*>(release), 1, kNoDestructorSync);
  if (status == 0)
    status =
        require<RetainUserObject>("cuGraphRetainUserObject")(capture.graph, reference, 1, kMoveReference);
  if (status != 0)
    throw Error(fmt::format("tying workspace to a graph failed with the driver's error {}", status));
}

}  // namespace gemmsmith::preload
