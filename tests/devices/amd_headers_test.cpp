#include "codegen/compilers/rtc_api.h"
#include "runtime/devices/gpu_api.h"
#include "runtime/vendors/dialects.h"
#include "tests/devices/same_call.h"
#include "tests/support/catch.h"

#if __has_include(<hip/hip_runtime_api.h>)
#define __HIP_PLATFORM_AMD__           // NOLINT(bugprone-reserved-identifier): HIP's headers ask for these.
#define __HIP_DISABLE_CPP_FUNCTIONS__  // NOLINT(bugprone-reserved-identifier)
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <hip/library_types.h>

namespace gemmsmith::test {

EXPORTED_FORM(hipMalloc, hipError_t(void**, size_t));

TEST_CASE("HIP and hipRTC are called as their headers say"){
#define CHECK_HIP_CALL(ours, cuda, symbol, ...) CHECK_ENTRY(symbol, int, __VA_ARGS__)
    GEMMSMITH_GPU_CALLS(CHECK_HIP_CALL) GEMMSMITH_HIP_ENTRIES(CHECK_ENTRY)
        GEMMSMITH_RTC_CALLS(CHECK_HIP_CALL)}

TEST_CASE("HIP's numbers and properties are its header's") {
  CHECK(gpu::kOutOfMemory == hipErrorOutOfMemory);
  CHECK(gpu::kNoDevice == hipErrorNoDevice);
  CHECK(gpu::kSystemCallFailed == hipErrorOperatingSystem);
  CHECK(gpu::kIllegalDuringCapture == hipErrorStreamCaptureUnsupported);
  CHECK(gpu::kNonBlockingStream == hipStreamNonBlocking);
  CHECK(gpu::kRelaxedCapture == hipStreamCaptureModeRelaxed);
  CHECK(hip::kInferDirection == hipMemcpyDefault);
  CHECK(hip::kAttributes.units == hipDeviceAttributeMultiprocessorCount);
  CHECK(hip::kAttributes.clock_khz == hipDeviceAttributeClockRate);
  CHECK(hip::kAttributes.memory_clock_khz == hipDeviceAttributeMemoryClockRate);
  CHECK(hip::kAttributes.memory_bus_bits == hipDeviceAttributeMemoryBusWidth);
  CHECK(hip::kAttributes.l2_bytes == hipDeviceAttributeL2CacheSize);
  const auto& form = HIP_VERSION_MAJOR >= 6 ? hip::kProperties6 : hip::kProperties5;
  CHECK(form.bytes == sizeof(hipDeviceProp_t));
  CHECK(form.target_offset == offsetof(hipDeviceProp_t, gcnArchName));
}

TEST_CASE("the type table has HIP's codes") {
  const std::pair<Type, int> codes[] = {
    {Type::f16, HIP_R_16F},
    {Type::f32, HIP_R_32F},
    {Type::f64, HIP_R_64F},
    {Type::c32, HIP_C_32F},
    {Type::c64, HIP_C_64F},
#if HIP_VERSION_MAJOR >= 6
    {Type::bf16, HIP_R_16BF},
    {Type::i8, HIP_R_8I},
    {Type::i32, HIP_R_32I},
    {Type::f8e4m3fnuz, HIP_R_8F_E4M3_FNUZ},
    {Type::f8e5m2fnuz, HIP_R_8F_E5M2_FNUZ},
#endif
  };
  for (const auto& [type, code] : codes) CHECK(blas::kHipblasLt.types(type) == code);
}

}  // namespace gemmsmith::test
#else
TEST_CASE("HIP's headers are installed") { gemmsmith::test::report_skip("HIP's headers are not installed"); }
#endif

#if __has_include(<amd_comgr/amd_comgr.h>) || __has_include(<amd_comgr.h>)
#if __has_include(<amd_comgr/amd_comgr.h>)
#include <amd_comgr/amd_comgr.h>
#else
#include <amd_comgr.h>
#endif

namespace gemmsmith::test {
TEST_CASE("comgr is called as its header says") { GEMMSMITH_COMGR_ENTRIES(CHECK_ENTRY) }
}  // namespace gemmsmith::test
#endif
