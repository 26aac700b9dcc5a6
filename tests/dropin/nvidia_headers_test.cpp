// The drop-in's declarations and numbers against NVIDIA's headers. tests/devices checks those that it shares
// with the baselines.
#include "dropin/gpu.h"
#include "dropin/routines.h"
#include "dropin/vendors.h"
#include "tests/devices/same_call.h"
#include "tests/support/catch.h"
#include "tuner/measure/vendors/blas_api.h"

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
}

TEST_CASE("the drop-in's numbers are cuBLAS's") {
  const std::pair<int, int> pairs[] = {
      {kCublas.failure, CUBLAS_STATUS_INTERNAL_ERROR},
      {kHostPointerMode, CUBLAS_POINTER_MODE_HOST},
      {kDevicePointerMode, CUBLAS_POINTER_MODE_DEVICE},
      {kDefaultMath, CUBLAS_DEFAULT_MATH},
      {kCublasPedanticMath, CUBLAS_PEDANTIC_MATH},
      {kCublasTf32Math, CUBLAS_TF32_TENSOR_OP_MATH},
      {kCublasMathMask + 1, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION},
      {kCublasTensorAlgorithm, CUBLAS_GEMM_DEFAULT_TENSOR_OP},
      {kNoEpilogue, CUBLASLT_EPILOGUE_DEFAULT},
      {kColumnMajor, CUBLASLT_ORDER_COL},
      {kCublasLt.device_pointer_mode, CUBLASLT_POINTER_MODE_DEVICE},
      {kCublasLt.matmul.trans_a, CUBLASLT_MATMUL_DESC_TRANSA},
      {kCublasLt.matmul.trans_b, CUBLASLT_MATMUL_DESC_TRANSB},
      {kCublasLt.matmul.epilogue, CUBLASLT_MATMUL_DESC_EPILOGUE},
      {kCublasLt.matmul.bias, CUBLASLT_MATMUL_DESC_BIAS_POINTER},
      {kCublasLt.matmul.bias_type, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE},
      {kCublasLt.matmul.pointer_mode, CUBLASLT_MATMUL_DESC_POINTER_MODE},
      {kCublasLt.layout.type, CUBLASLT_MATRIX_LAYOUT_TYPE},
      {kCublasLt.layout.order, CUBLASLT_MATRIX_LAYOUT_ORDER},
      {kCublasLt.layout.rows, CUBLASLT_MATRIX_LAYOUT_ROWS},
      {kCublasLt.layout.columns, CUBLASLT_MATRIX_LAYOUT_COLS},
      {kCublasLt.layout.ld, CUBLASLT_MATRIX_LAYOUT_LD},
      {kCublasLt.layout.batch, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT},
      {kCublasLt.layout.stride, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET},
      {kNotCapturing, CU_STREAM_CAPTURE_STATUS_NONE},
      {kEventWithoutTiming, CU_EVENT_DISABLE_TIMING},
  };
  for (const auto& [ours, theirs] : pairs) CHECK(ours == theirs);
}

}  // namespace
}  // namespace gemmsmith::test
#else
TEST_CASE("cuBLAS's headers are installed") { gemmsmith::test::report_skip("cublasLt.h is not installed"); }
#endif
