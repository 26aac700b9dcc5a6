// The drop-in's declarations against NVIDIA's headers. tests/devices checks the codes and attributes.
#include "dropin/gpu.h"
#include "dropin/routines.h"
#include "dropin/unserved_routines.h"
#include "runtime/vendors/dialects.h"
#include "tests/devices/same_call.h"
#include "tests/support/catch.h"

#if __has_include(<cuda.h>) && __has_include(<cublasLt.h>) && __has_include(<crt/host_defines.h>)
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cudaTypedefs.h>

namespace gemmsmith::test {
namespace {

using namespace blas;
using namespace preload;

// The header overloads these for C++. tests/devices checks the forms that are exported.

[[maybe_unused]] GEMMSMITH_SIGNATURE(CUBLAS_EX) * cublasGemmEx;
[[maybe_unused]] GEMMSMITH_SIGNATURE(CUBLAS_BATCHED_EX) * cublasGemmBatchedEx;
[[maybe_unused]] GEMMSMITH_SIGNATURE(CUBLAS_STRIDED_EX) * cublasGemmStridedBatchedEx;

#define CHECK_kCublas(name, form) \
  CHECK(kSameCall<GEMMSMITH_SIGNATURE(form), std::remove_pointer_t<decltype(name)>>);
#define CHECK_kCublasLt CHECK_kCublas
#define CHECK_kRocblas(name, form)
#define CHECK_kHipblasLt(name, form)
#define CHECK_TAKEN_OVER(vendor, name, form, ...) CHECK_##vendor(name, form)
#define CHECK_TAKEN_OVER_64(vendor, name, form, ...) CHECK_##vendor(name##_64, form)
#define CHECK_DRIVER(member, cuda, hip, ...) CHECK(kSameCall<int(__VA_ARGS__), decltype(::cuda)>);

#if CUBLAS_VERSION >= 120500  // The grouped routines came last.
TEST_CASE("the drop-in takes 64-bit sizes, and the routines that it only counts, as cuBLAS does") {
  GEMMSMITH_UNSERVED_ROUTINES(CHECK_TAKEN_OVER);
  using BlasInt = int64_t;
  GEMMSMITH_BLAS_ROUTINES(CHECK_TAKEN_OVER_64);
  GEMMSMITH_UNSERVED_ROUTINES(CHECK_TAKEN_OVER_64);
}
#endif

TEST_CASE("the drop-in knows cuBLASLt's orders and options") {
  CHECK(kLtRowMajor == CUBLASLT_ORDER_ROW);
  CHECK(kCublasLtMatmulOptions == std::array<int, 3>{CUBLASLT_MATMUL_DESC_TRANSC,
                                                     CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE,
                                                     CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET});
  CHECK(kCublasLtLayoutOptions[0] == CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET);
#if CUBLAS_VERSION >= 130000
  CHECK(kCublasLtBatchMode == CUBLASLT_MATRIX_LAYOUT_BATCH_MODE);
  CHECK(kCublasLtBatchModes(BatchKind::pointers) == CUBLASLT_BATCH_MODE_POINTER_ARRAY);
#endif
}

TEST_CASE("the drop-in ties memory to a graph as the driver's header says") {
  CHECK(kSameCall<GetCaptureInfo, std::remove_pointer_t<PFN_cuStreamGetCaptureInfo_v11030>>);
  CHECK(kSameCall<CreateUserObject, decltype(cuUserObjectCreate)>);
  CHECK(kSameCall<RetainUserObject, decltype(cuGraphRetainUserObject)>);
  CHECK(kCapturing == CU_STREAM_CAPTURE_STATUS_ACTIVE);
  CHECK(kNoDestructorSync == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  CHECK(kMoveReference == CU_GRAPH_USER_OBJECT_MOVE);
  CHECK(kLegacyStream == reinterpret_cast<uintptr_t>(CU_STREAM_LEGACY));
  CHECK(kPerThreadStream == reinterpret_cast<uintptr_t>(CU_STREAM_PER_THREAD));
}

TEST_CASE("the drop-in takes its arguments as cuBLAS does") {
  GEMMSMITH_BLAS_ROUTINES(CHECK_TAKEN_OVER);
  GEMMSMITH_HANDLE_ROUTINES(CHECK_TAKEN_OVER);
  GEMMSMITH_LT_ROUTINES(CHECK_TAKEN_OVER);
  GEMMSMITH_GPU_FUNCTIONS(CHECK_DRIVER);
  CHECK(kSameCall<int(void*, void**), decltype(cublasGetStream_v2)>);
  CHECK(kSameCall<int(void*, int*), decltype(cublasGetPointerMode_v2)>);
  CHECK(kSameCall<int(void*, int*), decltype(cublasGetMathMode)>);
#if CUDA_VERSION >= 12000
  CHECK(kSameCall<GetContextId, decltype(cuCtxGetId)>);
#endif
  CHECK(kNotCapturing == CU_STREAM_CAPTURE_STATUS_NONE);
  CHECK(kEventWithoutTiming == CU_EVENT_DISABLE_TIMING);
}

}  // namespace
}  // namespace gemmsmith::test
#else
TEST_CASE("cuBLAS's headers are installed") { gemmsmith::test::report_skip("cublasLt.h is not installed"); }
#endif
