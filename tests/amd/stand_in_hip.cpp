// A HIP runtime with one small gfx90a, defined against AMD's declarations. It loads real code objects,
// holds launches to their metadata, and runs them on the interpreter. Its times mean nothing.
#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tests/cdna/amd_kernel.h"
#include "tests/cdna/program.h"

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

using namespace gemmsmith;
using Work = std::vector<std::function<void()>>;

// What HIP's handles point to.
struct ihipModuleSymbol_t {
  AmdKernel metadata;
  std::string code;
  std::optional<cdna::Program> program;  ///< Decoded at the first launch.
};
struct ihipModule_t {
  std::vector<ihipModuleSymbol_t> functions;
};
struct ihipStream_t {
  std::optional<Work> captured;
};
struct ihipEvent_t {
  std::chrono::steady_clock::time_point time;
};
struct ihipGraph {
  Work work;
};
struct hipGraphExec {
  Work work;
};

namespace {

constexpr std::string_view kArch = "gfx90a";
constexpr size_t kMemoryBytes = size_t{1} << 30;
constexpr size_t kSharedBytes = 64 << 10;

emulator::Memory memory;

thread_local hipError_t last_error = hipSuccess;

/// As in ROCm 7, the error stays until it is read.
hipError_t fail(hipError_t error) { return last_error = error; }

bool on_device(const void* address, size_t bytes) {
  return memory.buffer_before(address).holds(address, bytes);
}

template <class T, class Value>
hipError_t answer(T* to, const Value& value) {
  *to = value;
  return hipSuccess;
}

template <class T>
hipError_t destroy(T* handle) {
  delete handle;
  return hipSuccess;
}

hipError_t submit(hipStream_t stream, const std::function<void()>& work) {
  try {
    stream != nullptr && stream->captured ? stream->captured->push_back(work) : work();
    return hipSuccess;
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return fail(hipErrorLaunchFailure);
  }
}

}  // namespace

hipError_t hipInit(unsigned) { return hipSuccess; }
hipError_t hipRuntimeGetVersion(int* version) { return answer(version, HIP_VERSION); }
const char* hipGetErrorString(hipError_t) { return "refused by the stand-in"; }
hipError_t hipPeekAtLastError() { return last_error; }
hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  thread_local hipStreamCaptureMode own = hipStreamCaptureModeGlobal;
  std::swap(own, *mode);
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int* count) { return answer(count, 1); }
hipError_t hipGetDevice(int* device) { return answer(device, 0); }
hipError_t hipSetDevice(int device) { return device == 0 ? hipSuccess : fail(hipErrorInvalidDevice); }

hipError_t hipDeviceGetName(char* name, int length, hipDevice_t) {
  std::strncpy(name, "Emulated GPU", length);
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int) {
  *properties = {};
  (std::string(kArch) + ":sramecc+:xnack-").copy(properties->gcnArchName, sizeof properties->gcnArchName);
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int) {
  // The cache is tiny, since the tuner fills several times as much memory.
  static const std::map<hipDeviceAttribute_t, int> values = {{hipDeviceAttributeMultiprocessorCount, 4},
                                                             {hipDeviceAttributeClockRate, 1'700'000},
                                                             {hipDeviceAttributeMemoryClockRate, 1'600'000},
                                                             {hipDeviceAttributeMemoryBusWidth, 4096},
                                                             {hipDeviceAttributeL2CacheSize, 16 << 10}};
  return values.contains(attribute) ? answer(value, values.at(attribute)) : fail(hipErrorInvalidValue);
}

hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t) { return answer(bytes, kMemoryBytes); }
hipError_t hipMemGetInfo(size_t* free, size_t* total) { return answer(free, *total = kMemoryBytes); }
hipError_t hipMalloc(void** buffer, size_t bytes) {
  return bytes <= kMemoryBytes ? answer(buffer, memory.allocate(bytes)) : fail(hipErrorOutOfMemory);
}
hipError_t hipFree(void* buffer) { return memory.release(buffer) ? hipSuccess : fail(hipErrorInvalidValue); }

hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t bytes, hipStream_t stream) {
  if (!on_device(to, bytes)) return fail(hipErrorInvalidValue);
  return submit(stream, [=] { std::memset(to, value, bytes); });
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  if (kind != hipMemcpyDefault || (!on_device(to, bytes) && !on_device(from, bytes)))
    return fail(hipErrorInvalidValue);
  return submit(stream, [=] { std::memcpy(to, from, bytes); });
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  if (std::memcmp(image, ELFMAG, SELFMAG) != 0) return fail(hipErrorInvalidImage);
  const auto* elf = static_cast<const Elf64_Ehdr*>(image);
  const std::string_view code(static_cast<const char*>(image),
                              elf->e_shoff + elf->e_shnum * elf->e_shentsize);
  if (code.find(fmt::format("amdhsa--{}", kArch)) == std::string_view::npos)
    return fail(hipErrorNoBinaryForGpu);
  *module = new ihipModule_t;
  for (const AmdKernel& kernel : read_code_object(code))
    (*module)->functions.push_back({kernel, std::string(code)});
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  for (ihipModuleSymbol_t& symbol : module->functions) {
    if (symbol.metadata.name == name) return answer(function, &symbol);
  }
  return fail(hipErrorNotFound);
}

hipError_t hipModuleUnload(hipModule_t module) { return destroy(module); }

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t, int,
                                                              size_t shared) {
  return answer(blocks, shared <= kSharedBytes ? 1 : 0);
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned blocks, unsigned blocks_y,
                                 unsigned blocks_z, unsigned threads, unsigned threads_y, unsigned threads_z,
                                 unsigned shared, hipStream_t stream, void** arguments, void**) {
  const AmdKernel& kernel = function->metadata;
  if (blocks_y * blocks_z * threads_y * threads_z != 1 || static_cast<int>(threads) > kernel.max_threads ||
      shared + kernel.static_shared_bytes > kSharedBytes) {
    return fail(hipErrorInvalidConfiguration);
  }
  std::vector<std::string> copies;  // A captured launch outlives the caller's.
  copies.reserve(kernel.arguments.size());
  for (const AmdKernel::Argument& argument : kernel.arguments)
    copies.emplace_back(static_cast<const char*>(*arguments++), argument.bytes);
  const emulator::LaunchShape shape{blocks, 1, static_cast<int>(threads), kernel.wave,
                                    static_cast<int>(shared)};
  return submit(stream, [function, shape, copies] {
    if (!function->program) function->program.emplace(cdna::disassemble(function->code, std::string(kArch)));
    std::vector<const void*> addresses(copies.size());
    std::ranges::transform(copies, addresses.begin(), [](const std::string& copy) { return copy.data(); });
    function->program->run(shape, addresses.data(), memory);
  });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned) {
  return answer(stream, new ihipStream_t);
}
hipError_t hipStreamDestroy(hipStream_t stream) { return destroy(stream); }
hipError_t hipStreamSynchronize(hipStream_t stream) {
  return stream != nullptr && stream->captured ? fail(hipErrorStreamCaptureUnsupported) : hipSuccess;
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) { return answer(event, new ihipEvent_t); }
hipError_t hipEventDestroy(hipEvent_t event) { return destroy(event); }
hipError_t hipEventSynchronize(hipEvent_t) { return hipSuccess; }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return submit(stream, [event] { event->time = std::chrono::steady_clock::now(); });
}
hipError_t hipEventElapsedTime(float* ms, hipEvent_t start, hipEvent_t stop) {
  return answer(ms, std::chrono::duration<float, std::milli>(stop->time - start->time).count());
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode) {
  if (stream == nullptr || stream->captured) return fail(hipErrorStreamCaptureUnsupported);
  return answer(&stream->captured, Work{});
}
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  if (stream == nullptr || !stream->captured) return fail(hipErrorStreamCaptureUnmatched);
  return answer(graph, new ihipGraph{*std::exchange(stream->captured, std::nullopt)});
}
hipError_t hipGraphDestroy(hipGraph_t graph) { return destroy(graph); }
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph, unsigned long long) {
  return answer(executable, new hipGraphExec{graph->work});
}
hipError_t hipGraphExecDestroy(hipGraphExec_t executable) { return destroy(executable); }
hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  return submit(stream, [executable] {
    for (const auto& work : executable->work) work();
  });
}
