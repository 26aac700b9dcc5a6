// What the drop-in needs from CUDA or HIP beyond a Device, in order to share it with an application.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/fork.h"
#include "runtime/device.h"
#include "runtime/devices/gpu_api.h"

namespace gemmsmith::preload {

// FUNCTION(member, CUDA's name, HIP's name, parameters...). All return 0 for success.
// clang-format off
#define GEMMSMITH_GPU_FUNCTIONS(FUNCTION) \
  FUNCTION(get_device,            cuCtxGetDevice,                    hipGetDevice,                       int*) \
  FUNCTION(get_capture_status,    cuStreamIsCapturing,               hipStreamIsCapturing,               void*, int*) \
  FUNCTION(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode, int*) \
  FUNCTION(create_event,          cuEventCreate,                     hipEventCreateWithFlags,            void**, unsigned) \
  FUNCTION(record_event,          cuEventRecord,                     hipEventRecord,                     void*, void*) \
  FUNCTION(query_event,           cuEventQuery,                      hipEventQuery,                      void*) \
  FUNCTION(await_event,           cuEventSynchronize,                hipEventSynchronize,                void*) \
  FUNCTION(await_event_in_stream, cuStreamWaitEvent,                 hipStreamWaitEvent,                 void*, void*, unsigned)
// clang-format on

constexpr int kNotCapturing = 0, kCapturing = 1;
constexpr unsigned kEventWithoutTiming = 2;
constexpr unsigned kNoDestructorSync = 1, kMoveReference = 1;  // Of user objects.
constexpr uintptr_t kLegacyStream = 1, kPerThreadStream = 2;

using GetContextId = int(void*, uint64_t*);
using GetCaptureInfo = int(void*, int*, uint64_t*, void**, void*, size_t*);
using CreateUserObject = int(void**, void*, void*, unsigned, unsigned);
using RetainUserObject = int(void*, void*, unsigned, unsigned);

/// A graph that is being captured.
struct Capture {
  uint64_t id = 0;  ///< Unique in the process.
  void* graph = nullptr;
};

/// The runtime that the application has loaded. Thread-safe.
class Gpu {
 public:
  /// Throws Error if a function is missing.
  explicit Gpu(Platform platform);

  /// Nothing if the thread has none, or works in a context of its own, where our kernels are not loaded.
  std::optional<int> current_device();
  /// Quicker: a value that stays the same for as long as the thread's device and context do, and changes
  /// when the application resets the device.
  [[nodiscard]] intptr_t current_context() const;

  /// Also true if that cannot be told.
  [[nodiscard]] bool is_capturing(Stream stream) const;
  /// Throws Error unless the stream is capturing.
  [[nodiscard]] Capture capture_on(Stream stream) const;
  /// Has the driver call `release(object)` once the graph, and all that were made from it, are destroyed and
  /// have finished running. On HIP it is never called: not every ROCm passes a graph's objects on to the
  /// graphs that are instantiated from it.
  void call_when_gone(const Capture& capture, void (*release)(void*), void* object) const;

  const Platform platform;

#define GEMMSMITH_MEMBER(member, cuda, hip, ...) int (*member)(__VA_ARGS__);
  GEMMSMITH_GPU_FUNCTIONS(GEMMSMITH_MEMBER)
#undef GEMMSMITH_MEMBER

 private:
  friend class HideErrors;

  // HIP's alone: CUDA's driver API keeps no last error.
  int (*peek_at_last_error_)() = nullptr;
  int (*take_last_error_)() = nullptr;
  // CUDA's alone.
  int (*get_context_)(void**) = nullptr;
  GetContextId* get_context_id_ = nullptr;  ///< From CUDA 12. A context's address survives a reset.
  int (*retain_primary_context_)(void**, int) = nullptr;
  ForkSafeMutex mutex_;
  std::vector<void*> primary_contexts_;
};

/// Our hipDeviceReset, as HIP has no contexts to tell a reset by. `own` is HIP's.
int reset_hip_device(void* own);

/// Clears the errors that our calls leave in this thread while it lives, where the application's next check
/// would find them. An error of the application's own that is still unread is not cleared.
class HideErrors {
 public:
  explicit HideErrors(const Gpu& gpu) {
    if (gpu.peek_at_last_error_ != nullptr && gpu.peek_at_last_error_() == 0) clear_ = gpu.take_last_error_;
  }
  HideErrors(const HideErrors&) = delete;
  HideErrors& operator=(const HideErrors&) = delete;
  ~HideErrors() {
    if (clear_ != nullptr) clear_();
  }

 private:
  int (*clear_)() = nullptr;
};

/// While it lives, this thread may allocate and load kernels without spoiling any thread's graph capture.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const Gpu& gpu) : gpu_(gpu) { gpu_.exchange_capture_mode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { gpu_.exchange_capture_mode(&mode_); }

 private:
  const Gpu& gpu_;
  int mode_ = gpu::kRelaxedCapture;
};

}  // namespace gemmsmith::preload
