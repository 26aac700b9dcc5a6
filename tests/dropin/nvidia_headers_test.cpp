// The drop-in's declarations against NVIDIA's headers. tests/devices checks the codes and attributes.
#include "dropin/gpu.h"
#include "dropin/routines.h"
#include "runtime/vendors/entry_points.h"
#include "tests/devices/same_call.h"
#include "tests/support/catch.h"

#if __has_include(<cuda.h>) && __has_include(<cublasLt.h>) && __has_include(<crt/host_defines.h>)
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>

namespace gemmsmith::test {
namespace {

using namespace preload;

/// The header overloads the _Ex routines for C++; these are the exported forms.
struct Exported {
  GEMMSMITH_CUBLAS_ENTRIES(GEMMSMITH_DECLARE_ENTRY)
};

#define SAME(form, ...) \
  CHECK(kSameCall<int(GEMMSMITH_PARAMETERS(form)), std::remove_pointer_t<decltype(__VA_ARGS__)>>);
#define SAME_GEMM(name) SAME(GEMM, ::name)
#define SAME_STRIDED_GEMM(name) SAME(STRIDED_GEMM, ::name)
#define SAME_SYMM(name) SAME(SYMM, ::name)
#define SAME_TRSM(name) SAME(TRSM, ::name)
#define SAME_CUBLAS_EX(name) SAME(CUBLAS_EX, Exported::name)
#define SAME_CUBLAS_STRIDED_EX(name) SAME(CUBLAS_STRIDED_EX, Exported::name)
#define CHECK_kCublas(name, form) SAME_##form(name)
#define CHECK_kCublasLt(name, form) SAME(form, ::name)
#define CHECK_kRocblas(name, form)
#define CHECK_kHipblasLt(name, form)
#define CHECK_TAKEN_OVER(vendor, name, form, ...) CHECK_##vendor(name, form)
#define CHECK_DRIVER(member, cuda, hip, ...) CHECK(kSameCall<int(__VA_ARGS__), decltype(::cuda)>);

TEST_CASE("the drop-in takes its arguments as cuBLAS does") {
  GEMMSMITH_BLAS_ROUTINES(CHECK_TAKEN_OVER);
  GEMMSMITH_LT_ROUTINES(CHECK_TAKEN_OVER);
  GEMMSMITH_GPU_FUNCTIONS(CHECK_DRIVER);
  CHECK(kSameCall<int(void*, void**), decltype(cublasGetStream_v2)>);
  CHECK(kSameCall<int(void*, int*), decltype(cublasGetPointerMode_v2)>);
  CHECK(kSameCall<int(void*, int*), decltype(cublasGetMathMode)>);
  CHECK(kNotCapturing == CU_STREAM_CAPTURE_STATUS_NONE);
  CHECK(kEventWithoutTiming == CU_EVENT_DISABLE_TIMING);
}

}  // namespace
}  // namespace gemmsmith::test
#else
TEST_CASE("cuBLAS's headers are installed") { gemmsmith::test::report_skip("cublasLt.h is not installed"); }
#endif
