// The drop-in's calls into HIP against AMD's header.
#include "dropin/gpu.h"
#include "tests/devices/same_call.h"
#include "tests/support/catch.h"

#if __has_include(<hip/hip_runtime_api.h>)
#define __HIP_PLATFORM_AMD__  // NOLINT(bugprone-reserved-identifier)
#include <hip/hip_runtime_api.h>

namespace gemmsmith::test {

TEST_CASE("the drop-in calls HIP as its header says") {
#define CHECK_RUNTIME(member, cuda, hip, ...) CHECK(kSameCall<int(__VA_ARGS__), decltype(::hip)>);
  GEMMSMITH_GPU_FUNCTIONS(CHECK_RUNTIME);
  CHECK(kSameCall<preload::GetCaptureInfo, decltype(hipStreamGetCaptureInfo_v2)>);
  CHECK(preload::kCapturing == hipStreamCaptureStatusActive);
  CHECK(preload::kPerThreadStream == reinterpret_cast<uintptr_t>(hipStreamPerThread));
#ifdef hipStreamLegacy
  CHECK(preload::kLegacyStream == reinterpret_cast<uintptr_t>(hipStreamLegacy));
#endif
  CHECK(preload::kNotCapturing == hipStreamCaptureStatusNone);
  CHECK(preload::kEventWithoutTiming == hipEventDisableTiming);
}

}  // namespace gemmsmith::test
#else
TEST_CASE("HIP's header is installed") { gemmsmith::test::report_skip("hip_runtime_api.h is not installed"); }
#endif
