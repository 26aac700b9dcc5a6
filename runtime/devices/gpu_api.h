// The parts of the CUDA driver and the HIP runtime that we call. Tests compare them with the vendors'
// headers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/shared_library.h"
#include "solutiondb/kernel_args.h"

namespace gemmsmith::gpu {

/// A context, module, function, stream, event or graph.
using Handle = void*;

constexpr int kOutOfMemory = 2;
constexpr int kNoDevice = 100;
constexpr int kSystemCallFailed = 304;
constexpr int kIllegalDuringCapture = 900;
constexpr unsigned kNonBlockingStream = 1;
constexpr int kRelaxedCapture = 2;

// The calls in which the two differ only by name: (our name, CUDA's, HIP's, parameters). Each returns a
// status.
// clang-format off
#define GEMMSMITH_GPU_CALLS(X) \
  X(init, cuInit, hipInit, unsigned) \
  X(version, cuDriverGetVersion, hipRuntimeGetVersion, int*) \
  X(count_devices, cuDeviceGetCount, hipGetDeviceCount, int*) \
  X(name, cuDeviceGetName, hipDeviceGetName, char*, int, int) \
  X(attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, int*, int, int) \
  X(total_memory, cuDeviceTotalMem_v2, hipDeviceTotalMem, size_t*, int) \
  X(memory_info, cuMemGetInfo_v2, hipMemGetInfo, size_t*, size_t*) \
  X(allocate, cuMemAlloc_v2, hipMalloc, void**, size_t) \
  X(release, cuMemFree_v2, hipFree, void*) \
  X(fill, cuMemsetD8Async, hipMemsetD8Async, void*, unsigned char, size_t, gpu::Handle) \
  X(load_module, cuModuleLoadData, hipModuleLoadData, gpu::Handle*, const void*) \
  X(find_function, cuModuleGetFunction, hipModuleGetFunction, gpu::Handle*, gpu::Handle, const char*) \
  X(unload_module, cuModuleUnload, hipModuleUnload, gpu::Handle) \
  X(blocks_per_unit, cuOccupancyMaxActiveBlocksPerMultiprocessor, \
    hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, int*, gpu::Handle, int, size_t) \
  X(create_stream, cuStreamCreate, hipStreamCreateWithFlags, gpu::Handle*, unsigned) \
  X(await_stream, cuStreamSynchronize, hipStreamSynchronize, gpu::Handle) \
  X(destroy_stream, cuStreamDestroy_v2, hipStreamDestroy, gpu::Handle) \
  X(create_event, cuEventCreate, hipEventCreateWithFlags, gpu::Handle*, unsigned) \
  X(record_event, cuEventRecord, hipEventRecord, gpu::Handle, gpu::Handle) \
  X(await_event, cuEventSynchronize, hipEventSynchronize, gpu::Handle) \
  X(elapsed_ms, cuEventElapsedTime, hipEventElapsedTime, float*, gpu::Handle, gpu::Handle) \
  X(destroy_event, cuEventDestroy_v2, hipEventDestroy, gpu::Handle) \
  X(begin_capture, cuStreamBeginCapture_v2, hipStreamBeginCapture, gpu::Handle, int) \
  X(end_capture, cuStreamEndCapture, hipStreamEndCapture, gpu::Handle, gpu::Handle*) \
  X(destroy_recording, cuGraphDestroy, hipGraphDestroy, gpu::Handle) \
  X(instantiate, cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags, gpu::Handle*, gpu::Handle, \
    unsigned long long) \
  X(launch_graph, cuGraphLaunch, hipGraphLaunch, gpu::Handle, gpu::Handle) \
  X(destroy_graph, cuGraphExecDestroy, hipGraphExecDestroy, gpu::Handle)

#define GEMMSMITH_CUDA_ENTRIES(X) \
  X(cuGetErrorString, int, int, const char**) \
  X(cuDevicePrimaryCtxRetain, int, gpu::Handle*, int) \
  X(cuDevicePrimaryCtxRelease_v2, int, int) \
  X(cuCtxGetCurrent, int, gpu::Handle*) \
  X(cuCtxSetCurrent, int, gpu::Handle) \
  X(cuMemcpyAsync, int, void*, const void*, size_t, gpu::Handle) \
  X(cuFuncSetAttribute, int, gpu::Handle, int, int) \
  X(cuOccupancyMaxActiveClusters, int, int*, gpu::Handle, const cuda::LaunchConfig*) \
  X(cuLaunchKernelEx, int, const cuda::LaunchConfig*, gpu::Handle, void**, void**) \
  X(cuGraphUpload, int, gpu::Handle, gpu::Handle) \
  X(cuTensorMapEncodeTiled, int, TensorMap*, int, uint32_t, void*, const uint64_t*, const uint64_t*, \
    const uint32_t*, const uint32_t*, int, int, int, int)

// From CUDA 12.3, whose graphs are the first with edges for programmatic dependent launch (PDL).
#define GEMMSMITH_CUDA_EDGE_ENTRIES(X) \
  X(cuStreamGetCaptureInfo_v3, int, gpu::Handle, int*, uint64_t*, gpu::Handle*, const gpu::Handle**, \
    const cuda::EdgeData**, size_t*) \
  X(cuGraphGetEdges_v2, int, gpu::Handle, gpu::Handle*, gpu::Handle*, cuda::EdgeData*, size_t*) \
  X(cuGraphRemoveDependencies_v2, int, gpu::Handle, const gpu::Handle*, const gpu::Handle*, \
    const cuda::EdgeData*, size_t) \
  X(cuGraphAddDependencies_v2, int, gpu::Handle, const gpu::Handle*, const gpu::Handle*, \
    const cuda::EdgeData*, size_t)

#define GEMMSMITH_HIP_ENTRIES(X) \
  X(hipGetErrorString, const char*, int) \
  X(hipPeekAtLastError, int, void) \
  X(hipGetLastError, int, void) \
  X(hipThreadExchangeStreamCaptureMode, int, int*) \
  X(hipGetDevice, int, int*) \
  X(hipSetDevice, int, int) \
  X(hipMemcpyAsync, int, void*, const void*, size_t, int, gpu::Handle) \
  X(hipModuleLaunchKernel, int, gpu::Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, gpu::Handle, void**, void**)
// clang-format on

struct Calls {
#define GEMMSMITH_DECLARE_CALL(ours, cuda, hip, ...) GEMMSMITH_DECLARE_ENTRY(ours, int, __VA_ARGS__)
  GEMMSMITH_GPU_CALLS(GEMMSMITH_DECLARE_CALL)
#undef GEMMSMITH_DECLARE_CALL
};

/// The numbers by which a vendor knows a device's attributes.
struct AttributeIds {
  int units, clock_khz, memory_clock_khz, memory_bus_bits, l2_bytes;
};

}  // namespace gemmsmith::gpu

namespace gemmsmith::cuda {

constexpr gpu::AttributeIds kAttributes{16, 13, 36, 37, 38};
constexpr int kMajorVersion = 75, kMinorVersion = 76;
constexpr int kMaxDynamicShared = 8, kAllowLargeClusters = 14;           // Of functions.
constexpr int kClusterDimension = 4, kProgrammaticSerialization = 6;     // Of launches.
constexpr int kNoInterleave = 0, kPromoteTo256Bytes = 3, kZeroFill = 0;  // Of tensor maps.

/// TMA rounds FP32 to TF32. Otherwise it only moves bits, so unsigned integers stand for the narrow types.
constexpr int tensor_type(int element_bytes) { return element_bytes == 4 ? 11 : element_bytes / 2; }
constexpr int swizzle_mode(int bytes) { return bytes == 128 ? 3 : bytes / 32; }

struct LaunchAttribute {
  int id;
  alignas(8) unsigned value[16];
};

/// All zero for an edge that waits until its source has finished.
struct EdgeData {
  unsigned char from_port, to_port, type, reserved[5];
};

struct LaunchConfig {
  unsigned grid[3], block[3], shared_bytes;
  gpu::Handle stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};

}  // namespace gemmsmith::cuda

namespace gemmsmith::hip {

constexpr gpu::AttributeIds kAttributes{63, 5, 60, 59, 19};
constexpr int kInferDirection = 4;

/// ROCm 6 rearranged hipDeviceProp_t, and gave the call that fills the new form a new name.
struct PropertiesForm {
  const char* symbol;
  size_t bytes, target_offset;
};
constexpr PropertiesForm kProperties6{"hipGetDevicePropertiesR0600", 1472, 1160};
constexpr PropertiesForm kProperties5{"hipGetDeviceProperties", 792, 396};

}  // namespace gemmsmith::hip
