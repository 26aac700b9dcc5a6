#include "tests/amd_blas/idle_hip.h"

#define __HIP_PLATFORM_AMD__  // NOLINT(bugprone-reserved-identifier)
#include <hip/hip_runtime_api.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>

namespace gemmsmith::test {

IdleHipLog& idle_hip_log() {
  static IdleHipLog log;
  return log;
}

namespace {

constexpr int kUnits = 104;
constexpr size_t kMemoryBytes = size_t{64} << 30U;

template <class T>
int give(T* result, std::type_identity_t<T> value) {
  *result = value;
  return 0;
}

int allocate(void** memory, size_t bytes) {
  ++idle_hip_log().allocations;
  return posix_memalign(memory, 256, bytes);
}

int launch(const char* kernel) {
  idle_hip_log().kernels += std::string(kernel) + " ";
  return 0;
}

int wait() {
  ++idle_hip_log().waits;
  return 0;
}

int describe(hipDeviceProp_t* properties) {
  *properties = {};
  std::string_view("gfx90a:sramecc+:xnack-").copy(properties->gcnArchName, sizeof properties->gcnArchName);
  properties->multiProcessorCount = kUnits;
  properties->warpSize = 64;
  properties->totalGlobalMem = kMemoryBytes;
  properties->sharedMemPerBlock = 64 << 10;
  properties->maxThreadsPerBlock = 1024;
  properties->clockRate = 1'700'000;
  properties->l2CacheSize = 8 << 20;
  return 0;
}

int attribute(int which) {
  static const std::map<int, int> values{{hipDeviceAttributeMultiprocessorCount, kUnits},
                                         {hipDeviceAttributeClockRate, 1'700'000},
                                         {hipDeviceAttributeMemoryClockRate, 1'600'000},
                                         {hipDeviceAttributeMemoryBusWidth, 4096},
                                         {hipDeviceAttributeL2CacheSize, 8 << 20},
                                         {hipDeviceAttributeMaxSharedMemoryPerBlock, 64 << 10},
                                         {hipDeviceAttributeWarpSize, 64}};
  return values.contains(which) ? values.at(which) : 0;
}

char any_object;

}  // namespace

// Each is declared with only the leading parameters that it uses, so it takes its symbol from a label.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE(symbol, parameters, result)                                                         \
  [[gnu::visibility("default")]] auto idle_##symbol parameters->decltype(result) __asm__(#symbol); \
  auto idle_##symbol parameters->decltype(result) { return result; }
// NOLINTEND(bugprone-macro-parentheses)
#define IDLE(symbol) DEFINE(symbol, (), 0)
#define MAKES(symbol) DEFINE(symbol, (void** made), give(made, &any_object))

// clang-format off
DEFINE(hipGetDeviceCount, (int* count), give(count, 1))
DEFINE(hipGetDevice, (int* device), give(device, 0))
DEFINE(hipRuntimeGetVersion, (int* version), give(version, HIP_VERSION))
DEFINE(hipGetDevicePropertiesR0600, (hipDeviceProp_t* properties), describe(properties))
DEFINE(hipDeviceGetAttribute, (int* value, int which), give(value, attribute(which)))
DEFINE(hipDeviceGetName, (char* name), give(name, 0))
DEFINE(hipDeviceTotalMem, (size_t* bytes), give(bytes, kMemoryBytes))
DEFINE(hipMemGetInfo, (size_t* free, size_t* all), give(free, kMemoryBytes) + give(all, kMemoryBytes))
DEFINE(hipMalloc, (void** memory, size_t bytes), allocate(memory, bytes))
DEFINE(hipMallocAsync, (void** memory, size_t bytes), allocate(memory, bytes))
DEFINE(hipHostMalloc, (void** memory, size_t bytes), allocate(memory, bytes))
DEFINE(hipModuleGetFunction, (char** function, void*, const char* name), give(function, strdup(name)))
DEFINE(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, (int* blocks), give(blocks, 1))
DEFINE(hipModuleLaunchKernel, (const char* function), launch(function))
DEFINE(hipExtModuleLaunchKernel, (const char* function), launch(function))
DEFINE(hipLaunchKernel, (), launch("built-in"))
DEFINE(hipStreamIsCapturing, (void*, int* status), give(status, 0))
DEFINE(hipStreamSynchronize, (), wait())
DEFINE(hipDeviceSynchronize, (), wait())
DEFINE(hipMemcpy, (), wait())
DEFINE(hipGetErrorName, (), +"none")
DEFINE(hipGetErrorString, (), +"none")
DEFINE(__hipRegisterFatBinary, (), &any_object)
MAKES(hipModuleLoad) MAKES(hipModuleLoadData) MAKES(hipStreamCreateWithFlags) MAKES(hipEventCreateWithFlags)
IDLE(hipInit) IDLE(hipSetDevice) IDLE(hipGetLastError) IDLE(hipPeekAtLastError) IDLE(hipFree) IDLE(hipFreeAsync)
IDLE(hipMemcpyAsync) IDLE(hipMemcpy2D) IDLE(hipMemcpy2DAsync) IDLE(hipMemset) IDLE(hipMemsetAsync) IDLE(hipMemsetD8Async)
IDLE(hipDeviceGetDefaultMemPool) IDLE(hipMemPoolTrimTo) IDLE(hipPointerGetAttributes) IDLE(hipModuleUnload)
IDLE(hipStreamQuery) IDLE(hipStreamDestroy) IDLE(hipStreamWaitEvent) IDLE(hipThreadExchangeStreamCaptureMode)
IDLE(hipEventRecord) IDLE(hipEventQuery) IDLE(hipEventSynchronize) IDLE(hipEventElapsedTime) IDLE(hipEventDestroy)
IDLE(hipStreamBeginCapture) IDLE(hipStreamEndCapture) IDLE(hipGraphDestroy) IDLE(hipGraphInstantiateWithFlags)
IDLE(hipGraphLaunch) IDLE(hipGraphExecDestroy) IDLE(roctxRangePop) IDLE(roctxRangePushA)
IDLE(__hipRegisterFunction) IDLE(__hipUnregisterFatBinary) IDLE(__hipPushCallConfiguration) IDLE(__hipPopCallConfiguration)
// clang-format on

}  // namespace gemmsmith::test
