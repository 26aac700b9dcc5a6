// Stands in for cuBLAS, cuBLASLt, rocBLAS, hipBLASLt, the CUDA driver and the HIP runtime.
#include "tests/dropin/stand_in.h"

#include <cstdlib>
#include <utility>

#include "dropin/routines.h"
#include "dropin/unserved_routines.h"

using gemmsmith::BlasInt;

using namespace gemmsmith::test;

namespace {

int create_matmul(void* result, auto...) {
  *static_cast<char**>(result) = new char;
  return 0;
}
int create_layout(void* result, auto...) { return create_matmul(result); }
int set_matmul_attribute(auto...) { return 0; }
int set_layout_attribute(auto...) { return 0; }
int forget(void* descriptor, auto... for_initialising) {
  if (sizeof...(for_initialising) == 0) delete static_cast<char*>(descriptor);
  return 0;
}
int note_default(auto...) { return kReachedVendor; }
int matmul(auto...) { return kReachedVendor; }

template <class T>
int give(T* result, T value) {
  *result = value;
  return 0;
}

using Event = StandInStream*;

thread_local int last_error = 0, current_device = 0;
uint64_t context_id = 1;

}  // namespace

#define DEFINE_LT(vendor, name, form, handler) \
  GEMMSMITH_EXPORT int name(GEMMSMITH_PARAMETERS(form)) { return handler(GEMMSMITH_ARGUMENTS(form)); }
GEMMSMITH_LT_ROUTINES(DEFINE_LT)

// As cuBLAS does, these go on to the Lt library through the dynamic linker.
#define DEFINE_BLAS(vendor, name, form, ...)                                                   \
  GEMMSMITH_EXPORT int name(GEMMSMITH_PARAMETERS(form)) {                                      \
    matmul(GEMMSMITH_ARGUMENTS(form));                                                         \
    return cublasLtMatmul(handle, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}); \
  }
GEMMSMITH_BLAS_ROUTINES(DEFINE_BLAS)
GEMMSMITH_UNSERVED_ROUTINES(DEFINE_BLAS)
GEMMSMITH_UNSERVED_WITHOUT_64(DEFINE_BLAS)

namespace ilp64 {
using BlasInt = int64_t;
#define DEFINE_BLAS_64(vendor, name, form, ...) DEFINE_BLAS(vendor, name##_64, form, )
GEMMSMITH_BLAS_ROUTINES(DEFINE_BLAS_64)
GEMMSMITH_UNSERVED_ROUTINES(DEFINE_BLAS_64)
}  // namespace ilp64

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_BOTH(nvidia, amd, ...) \
  GEMMSMITH_EXPORT int nvidia __VA_ARGS__ GEMMSMITH_EXPORT int amd __VA_ARGS__
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
DEFINE_BOTH(cublasGetStream_v2, rocblas_get_stream, (StandInHandle* h, StandInStream** s) { return give(s, h->stream); })
DEFINE_BOTH(cublasGetPointerMode_v2, rocblas_get_pointer_mode, (StandInHandle* h, int* m) { return give(m, h->pointer_mode); })
DEFINE_BOTH(cublasGetMathMode, rocblas_get_math_mode, (StandInHandle* h, int* m) { return give(m, h->math_mode); })
GEMMSMITH_EXPORT int cublasSetStream_v2(StandInHandle* h, StandInStream* s) { return give(&h->stream, s); }
GEMMSMITH_EXPORT int cublasSetWorkspace_v2(StandInHandle*, void*, size_t) { return 0; }
GEMMSMITH_EXPORT int cublasDestroy_v2(StandInHandle*) { return 0; }
GEMMSMITH_EXPORT bool rocblas_is_device_memory_size_query(StandInHandle* h) { return h->size_query; }

GEMMSMITH_EXPORT int hipPeekAtLastError() { return last_error; }
GEMMSMITH_EXPORT int hipGetLastError() { return std::exchange(last_error, 0); }
GEMMSMITH_EXPORT int hipSetDevice(int device) { return device == 0 || device == 1 ? give(&current_device, device) : last_error = 101; }
GEMMSMITH_EXPORT int cuCtxGetCurrent(int** context) { static int primary; return give(context, &primary); }
GEMMSMITH_EXPORT int cuCtxGetId(void*, uint64_t* id) { return give(id, context_id); }
GEMMSMITH_EXPORT int cudaDeviceReset() { ++context_id; return kReachedVendor; }
GEMMSMITH_EXPORT int hipDeviceReset() { return kReachedVendor; }
GEMMSMITH_EXPORT int cuDevicePrimaryCtxRetain(int** context, int) { return cuCtxGetCurrent(context); }
DEFINE_BOTH(cuCtxGetDevice, hipGetDevice, (int* device) { return give(device, current_device); })
DEFINE_BOTH(cuStreamIsCapturing, hipStreamIsCapturing, (StandInStream* s, int* status) { return give(status, int{s != nullptr && s != kStandInLegacyStream && s->capture != nullptr}); })
DEFINE_BOTH(cuStreamGetCaptureInfo_v2, hipStreamGetCaptureInfo_v2, (StandInStream* s, int* status, uint64_t* id, StandInGraph** graph, void*, size_t*) { return give(status, 1) + give(id, s->capture->id) + give(graph, s->capture); })
GEMMSMITH_EXPORT int cuUserObjectCreate(StandInUserObject** object, void* pointer, void (*destroy)(void*), unsigned, unsigned) { return give(object, new StandInUserObject{destroy, pointer}); }
GEMMSMITH_EXPORT int cuGraphRetainUserObject(StandInGraph* graph, StandInUserObject* object, unsigned, unsigned) { graph->objects.push_back(*object); delete object; return 0; }
DEFINE_BOTH(cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode, (int* mode) { thread_local int own; std::swap(own, *mode); return 0; })
DEFINE_BOTH(cuEventCreate, hipEventCreateWithFlags, (Event** event, unsigned) { return give(event, new Event{}); })
DEFINE_BOTH(cuEventRecord, hipEventRecord, (Event* event, StandInStream* s) { if (s == kStandInLegacyStream) std::abort(); return give(event, s); })
GEMMSMITH_EXPORT int cuEventQuery(Event* event) { return *event != nullptr && (*event)->busy ? 600 : 0; }
GEMMSMITH_EXPORT int cuEventSynchronize(Event*) { return 0; }
// HIP's may touch a stream that is gone.
GEMMSMITH_EXPORT int hipEventQuery(Event*) { std::abort(); }
GEMMSMITH_EXPORT int hipEventSynchronize(Event*) { std::abort(); }
DEFINE_BOTH(cuStreamWaitEvent, hipStreamWaitEvent, (StandInStream* s, Event* e, unsigned) { if (s == kStandInLegacyStream) return 0; if (s != nullptr && *e != nullptr && *e != s && (*e)->busy) s->waits_for_others += 1; return s != nullptr && s->is_broken ? last_error = 400 : 0; })
// clang-format on
